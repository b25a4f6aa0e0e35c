"""What everything else stands on. Nothing here knows about runways."""
