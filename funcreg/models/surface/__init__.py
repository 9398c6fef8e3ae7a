"""Curves from curves: coefficient surfaces, and curves that act at the same point."""
