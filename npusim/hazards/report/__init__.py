"""Findings, and how their repeats are grouped."""
