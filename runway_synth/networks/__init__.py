"""Small networks, and how they are saved and run."""
