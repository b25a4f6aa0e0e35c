"""Trains small models with one loop. See docs/training.md."""
