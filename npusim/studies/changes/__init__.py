"""Before and after: two results or two sweeps, side by side."""
