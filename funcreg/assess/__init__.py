"""Loops of fits: cross-validation and calibration."""
