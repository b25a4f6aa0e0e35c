__version__ = "0.5.0"

# Raised whenever the same recipe gives other rows. tests/pinned.py holds it to that.
GENERATOR = "3"
