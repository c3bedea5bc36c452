"""Calibrating a tracker and validating the result."""
