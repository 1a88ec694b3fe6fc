"""The Program: what a kernel does on each core. Timing, execution and hazards all read it."""
