"""Run eye-tracking experiments and turn the gaze into heatmaps and attention metrics."""

__version__ = "0.2.0"
