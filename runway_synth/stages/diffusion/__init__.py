"""ControlNet repainting. Only `painter` imports torch, so workers never load it."""
