"""Combine, prune, rename or compare workspaces, or add a signal to one."""
