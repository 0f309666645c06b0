"""How often a method covers the true value, and how well the estimator behaves, from toys."""
