"""The files that Ascend users already have, and those that their viewers open."""
