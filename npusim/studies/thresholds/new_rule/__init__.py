"""The search for a better rule: fit a few lines to simulated calls, attack them, and repair them."""
