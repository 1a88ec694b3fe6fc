"""The clocks that say what is ordered, and the misuse of flags and locks."""
