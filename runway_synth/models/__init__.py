"""Networks, and how they are found, saved and trained."""
