"""Fixations, pursuits, saccades and blinks from gaze samples."""

from gazelab.analysis.fixations.detect import classify_samples, detect_fixations, eye_movements

__all__ = ["classify_samples", "detect_fixations", "eye_movements"]
