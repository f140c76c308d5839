"""What the recorder writes."""
