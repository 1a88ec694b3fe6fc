"""The functions and objects that users hold. They join the studies to the views."""
