"""From source files to cached libraries, built against the stand-in headers in ../cpp."""
