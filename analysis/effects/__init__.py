"""Effects: differences in a measure between conditions, over participants and scenes."""
