"""The timeline as a page to zoom, pan and hover in."""
