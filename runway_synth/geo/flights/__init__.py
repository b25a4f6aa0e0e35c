"""Flight logs, and the landings in them."""
