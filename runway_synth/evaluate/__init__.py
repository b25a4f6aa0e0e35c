"""Measures datasets, and the models trained on them. See docs/evaluation.md."""
