"""Serving a launch in a child process: its memory, its calls on data and its log."""
