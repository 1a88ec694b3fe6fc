"""Finding races and broken rules in a Program, from happens-before order and without data."""
