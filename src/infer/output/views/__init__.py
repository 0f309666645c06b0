"""The tables of each kind of result. See `infer.output.kinds`."""
