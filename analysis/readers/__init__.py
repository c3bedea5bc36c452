"""Readers of gaze recorded elsewhere."""
