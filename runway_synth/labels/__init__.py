"""A sample and its columns: storing, warping, hiding, checking and drawing labels."""
