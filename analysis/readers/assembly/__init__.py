"""From the rows that any reader found to recordings, with their gaze and their trials."""
