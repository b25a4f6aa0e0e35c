"""Datasets on disk and on the Hub."""
