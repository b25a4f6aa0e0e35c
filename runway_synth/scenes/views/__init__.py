"""The ways of placing a camera on an airport."""
