"""From a kernel's source to its Program, and how an operator declares itself."""
