"""Assessments that rest on fits: cross-validation, calibration, power, and new curves against a norm."""
