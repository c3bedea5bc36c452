"""Fixations, saccades and blinks from gaze samples."""

from gazelab.analysis.fixations.detect import detect_fixations, eye_movements

__all__ = ["detect_fixations", "eye_movements"]
