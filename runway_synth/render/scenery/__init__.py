"""The fields, roads, buildings and trees that a camera sees, made anew for each picture."""
