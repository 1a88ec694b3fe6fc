"""The recorder of one core, and the handles that a kernel holds: views, values and loop indices."""
