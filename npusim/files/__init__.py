"""Reading and writing users' files safely. Nothing here knows what a file means."""
