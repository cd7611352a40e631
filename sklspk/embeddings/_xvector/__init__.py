"""A small neural speaker embedding that trains on a processor."""
