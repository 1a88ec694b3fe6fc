"""Following bytes through a core without data: where they come from, and whether they are used."""
