"""Splines, kernels, quadrature, random walks and linear algebra: arrays in, arrays out."""
