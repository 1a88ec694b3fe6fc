"""The calls that every chip has."""
