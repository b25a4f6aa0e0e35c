"""Reads the user's files of real places and flights. Nothing here knows how they are drawn."""
