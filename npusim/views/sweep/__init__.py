"""A sweep as a summary and as a picture."""
