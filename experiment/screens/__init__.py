"""What can be on a screen, and how it is drawn."""
