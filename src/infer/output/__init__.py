"""Results as JSON, tables, plots and pages. Nothing here computes."""
