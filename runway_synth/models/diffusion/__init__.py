"""Published diffusion models: their settings, prompts and pipelines."""
