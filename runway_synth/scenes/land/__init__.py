"""The terrain around an airport, and how it is used."""
