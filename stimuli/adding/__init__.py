"""What it takes to bring new scenes into a study."""
