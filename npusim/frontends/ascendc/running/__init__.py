"""Running a library in a child process, and reading what it logs."""
