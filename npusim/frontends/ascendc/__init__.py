"""The front end for Ascend C source: compile it, run it in a child process, and replay its log."""
