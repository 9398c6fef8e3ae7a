"""Splines, kernels, quadrature, the random walk and formulas."""
