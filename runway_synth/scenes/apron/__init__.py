"""Aprons as they look from above: crowded, marked and stained, with roofs and car parks behind."""
