"""What the studies find, as plain data for the views."""
