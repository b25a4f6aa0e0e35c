"""Recipes: their settings, and how they are found and checked."""
