"""What air, glass and a camera do to a picture, whatever made it."""
