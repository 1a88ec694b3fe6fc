"""Running a kernel on data, through the modelled GM, UB and DCache."""
