"""Runs a recipe's source and stages, across workers and ranks."""
