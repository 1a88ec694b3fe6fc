"""The timing model. It sees a Program and Hardware, nothing else. Times are whole picoseconds."""
