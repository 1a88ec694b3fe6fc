"""The search for the fastest attributes, kernel and core count."""
