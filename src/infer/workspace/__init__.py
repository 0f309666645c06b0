"""The typed description of an analysis: reading, checking, patching and editing."""
