"""Fits, tests, limits and intervals for HistFactory workspaces.

A WORKSPACE is a file, or - for standard input. If it is left out, workspace.json, .yaml or .yml
in the current folder is used. `infer COMMAND --help` lists a command's options.
"""
