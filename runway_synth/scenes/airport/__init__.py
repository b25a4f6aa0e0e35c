"""Runways, taxiways and buildings, with their paint and lights."""
