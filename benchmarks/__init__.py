"""Speed and calibration, each one command."""
