"""Ports of everyday kernels that other people wrote and profiled. A run names one as `everyday.NAME`.

They are for timing, and have no reference. All follow the counting rule in docs/accuracy.md, and none is
tuned to its measured time. What a docstring says npusim cannot express was true when the port was written.
"""
