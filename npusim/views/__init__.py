"""Pictures, tables and pages. matplotlib is imported only here, and only when asked for."""
