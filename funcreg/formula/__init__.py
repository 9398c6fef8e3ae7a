"""From a formula to variables, a design and the terms that are reported."""
