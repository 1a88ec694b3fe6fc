"""Skipping the laps of a loop while the machine is in a steady state. docs/performance.md has the method."""
