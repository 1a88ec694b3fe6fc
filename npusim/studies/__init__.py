"""Questions that take many launches: sweeps, and the validation of tiling rules."""
