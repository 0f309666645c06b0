"""The largest input that is accepted. docs/workspaces.md states the same numbers."""

MEGABYTE = 1_000_000

FILE_BYTES = 500 * MEGABYTE
"""Also once unpacked."""
TABLE_BYTES = 50 * MEGABYTE
VALUES = 30_000_000
"""Numbers, texts, lists and mappings in one document."""
NESTING = 100
COPIED_VALUES = 10_000_000
"""What YAML aliases, or a patch's copy operations, may add to a document."""
BINS = 100_000
COVARIANCE_BINS = 1_000
PARAMETERS = 100_000
POWER = 4
"""Of a normpower, either way."""
MAGNITUDE = 1e50
"""Of any number in a workspace, and of an uncertainty's ratio to its yield, either way round.

Products and squares of a few such numbers are still finite.
"""
