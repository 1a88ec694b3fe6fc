"""The Python front end: a kernel calls the methods of a `Core`, which record its instructions."""
