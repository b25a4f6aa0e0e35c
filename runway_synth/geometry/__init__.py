"""Lenses, cameras and polygons."""
