"""Races, stale or lost DCache lines and uninitialised reads in GM."""
