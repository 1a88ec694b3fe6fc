"""From a log to instructions, by the calls of the Python front end."""
