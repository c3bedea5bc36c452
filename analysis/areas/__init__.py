"""Dwell time and the other measures of areas of interest."""
