"""Counting problems that need no workspace."""
