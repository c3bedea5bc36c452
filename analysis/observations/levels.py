"""The level at which each of the observations' columns varies."""

from typing import Literal

Level = Literal["area", "presentation", "display", "trial", "scene", "participant"]

KEYS: dict[Level, tuple[str, ...]] = {
    "area": ("participant", "trial", "presentation", "area"),
    "presentation": ("participant", "trial", "presentation"),
    "display": ("participant", "trial", "display"),
    "trial": ("participant", "trial"),
    "scene": ("scene", "modality"),
    "participant": ("participant",),
}
"""What tells one unit of a level from another."""

_FIXED: dict[Level, tuple[str, ...]] = {
    "presentation": (
        *("presentation", "presentation_name", "subset", "x_px_per_deg", "y_px_per_deg"),
        *("on_image_fixations", "fixations", "mean_fixation_s", "off_image_fixations"),
        *("judged_fixations", "true_count", "count_error"),
    ),
    "display": (
        *("display", "images_at_once", "trial_duration_s", "frames", "late_frames", "interrupted"),
        *("samples", "rate_hz", "invalid_percent", "loss_percent", "rms_s2s_deg", "drift_deg"),
        *("off_image_percent", "included", "reason"),
    ),
    "trial": ("trial", "task", "accuracy_deg", "response", "rt_s", "correct"),
    "scene": ("scene", "modality", "scene_source", "image_simulated"),
    "participant": ("participant", "group", "gaze"),
}
LEVELS: dict[str, Level] = {name: level for level, names in _FIXED.items() for name in names}
"""Of the columns that every study has, besides those of its areas."""
CLIP_LEVELS: dict[str, Level] = dict.fromkeys(
    ("clip_frames", "dropped_clip_frames", "pursuits", "pursuit_s"), "presentation"
)
"""Of those that a study has if it showed a clip."""

GAZE_MEASURES = (
    "on_image_fixations",
    "judged_fixations",
    "fixations",
    "mean_fixation_s",
    "off_image_fixations",
    "off_image_percent",
    "pursuits",
    "pursuit_s",
)
"""Those of them that are empty where the gaze is excluded."""
