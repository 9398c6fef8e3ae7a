"""New curves held against a fitted norm."""
