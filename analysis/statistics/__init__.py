"""Chance levels, ceilings, intervals and tests, from resampled viewers and scenes."""
