"""Every kernel of an operator over a grid of platforms, dtypes and shapes."""
