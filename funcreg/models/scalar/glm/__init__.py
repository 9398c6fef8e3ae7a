"""Generalised linear models on curves: a binary response or Poisson counts."""
