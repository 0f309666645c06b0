"""The figures of each kind of result. See `infer.output.kinds`."""
