"""Pseudo-experiments: drawing and fitting them, and the tests, limits and belts made of them."""
