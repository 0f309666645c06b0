"""The command line: parse, call one function, hand the result to the output layer."""
