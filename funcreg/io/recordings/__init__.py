"""Trials as laboratory software exports them: named channels, in sections that each have a clock."""
