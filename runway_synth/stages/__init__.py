"""The steps that samples go through after their source."""
