"""Real airports: what the files give is fixed, and the rest is drawn once for each."""
