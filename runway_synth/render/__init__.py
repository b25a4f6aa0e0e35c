"""Turns a scene into linear radiance, depth and label planes."""
