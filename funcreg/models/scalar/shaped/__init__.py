"""Likelihoods with a shape of their own, or a linear predictor for each class."""
