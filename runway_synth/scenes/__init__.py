"""Plain data that describes one picture, and the samplers that draw it."""
