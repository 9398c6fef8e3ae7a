"""Curves with their covariates, and the steps that prepare them."""
