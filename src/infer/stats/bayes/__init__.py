"""Bayesian answers: the constraint terms are the priors of the nuisance parameters."""
