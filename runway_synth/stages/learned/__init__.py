"""Repainting by a model from `runway-synth train`."""
