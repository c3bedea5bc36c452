"""Gaze that a study has already, or that two of the files hold."""
