"""Races and uninitialised reads in a core's own memories."""
