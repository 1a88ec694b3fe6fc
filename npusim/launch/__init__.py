"""One launch of an operator: from the user's request to its Result."""
