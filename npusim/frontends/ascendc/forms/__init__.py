"""The forms that source comes in: a kernel file, a file with its own main, and an operator folder."""
