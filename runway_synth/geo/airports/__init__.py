"""One reader for each kind of airport file."""
