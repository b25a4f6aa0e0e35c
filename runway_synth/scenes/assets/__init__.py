"""Models of solid things."""
