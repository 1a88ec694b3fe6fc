"""Predictions beside the times in a user's own profile."""
