"""Keeping loops as loops, and sharing one recording between cores."""
