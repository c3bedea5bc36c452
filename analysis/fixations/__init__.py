"""Fixation detectors."""
