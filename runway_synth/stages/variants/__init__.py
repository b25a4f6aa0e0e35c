"""Altered copies of pictures, with their labels carried along."""
