"""The model against real chips: run files, their prediction, and the fit of parameters to them."""
