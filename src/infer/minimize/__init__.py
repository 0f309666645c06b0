"""Batched bounded Newton, MINUIT, and the recovery of hard fits."""
