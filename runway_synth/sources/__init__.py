"""Where a pipeline's first samples come from."""
