"""Outside formats, one module each, with the reader beside the writer."""
