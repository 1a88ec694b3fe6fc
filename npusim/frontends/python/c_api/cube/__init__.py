"""The calls of the cube core."""
