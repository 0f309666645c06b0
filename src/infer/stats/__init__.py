"""One module per statistical question, each returning a frozen result."""
