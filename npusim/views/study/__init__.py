"""Words and pictures for a threshold study."""
