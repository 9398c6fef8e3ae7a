"""Reading tables and turning them into curves on a common axis."""
