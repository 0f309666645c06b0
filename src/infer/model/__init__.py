"""A workspace compiled to arrays: yields, likelihood, exact derivatives and sampling."""
