__version__ = "0.6.0"

# Raised whenever the same recipe gives other rows. tests/pinned.py holds it to that.
GENERATOR = "4"
