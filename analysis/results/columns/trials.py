"""The tables of participants, presentations, exclusions and responses."""

from gazelab.analysis.results.columns.description import (
    COUNT,
    DEGREES,
    ORDINAL,
    PERCENT,
    SCREEN_PX,
    SECONDS,
    TEXT,
    YES_OR_NO,
    Column,
    Table,
    some,
)

PRESENTATION = {
    "participant": Column(TEXT, "The participant's id."),
    "group": Column(TEXT, "The participant's group."),
    "trial": Column(
        ORDINAL,
        "The trial's place in the session. Practice trials keep their numbers, so the first in "
        "the results may be above 1.",
    ),
    "presentation": Column(ORDINAL, "Which image of the trial this is."),
    "task": Column(TEXT, "The task that the trial belongs to."),
    "scene": Column(TEXT, "The scene's id, or `(screen)` for a trial without an image."),
    "modality": Column(
        TEXT,
        "The kind of image that was shown, such as `rgb` or `event`. It is `none` for a trial "
        "without an image.",
    ),
}
ANSWERS = {
    "answer_<question>": Column(
        "as answered", "The participant's answer to that question of the protocol."
    ),
}
VARIABLES = {
    "<variable>": Column(
        "as given",
        "A variable of the trial, from the table of trials or from the group. If gazelab has a "
        "column of the same name, the variable gets `variable_` in front.",
    ),
}
_PARTICIPANTS = {
    **some(PRESENTATION, "participant", "group"),
    "status": Column(
        TEXT,
        "`complete`, `stopped` if the session ended early, or `recording` if it is still running "
        "or was killed.",
    ),
    "trials": Column(COUNT, "The trials that were recorded, without practice."),
    "excluded_trials_percent": Column(
        PERCENT,
        "How many of the participant's displays are excluded. A display is the images that appear "
        "together, so it is usually a trial.",
    ),
    "mean_loss_percent": Column(PERCENT, "The mean of the displays' `loss_percent`."),
    "mean_accuracy_deg": Column(DEGREES, "The mean of their `accuracy_deg`."),
    "median_rms_s2s_deg": Column(DEGREES, "The median of their `rms_s2s_deg`."),
    "median_drift_deg": Column(DEGREES, "The median of their `drift_deg`."),
    "late_frames_percent": Column(
        PERCENT, "How many of the screen's frames came late while images were shown."
    ),
    "concerns": Column(
        TEXT,
        "What went wrong in the lab. A concern excludes nobody by itself. See "
        "docs/methods.md#what-went-wrong-in-the-lab.",
    ),
    "participant_included": Column(YES_OR_NO, "Whether the participant counts in the results."),
    "participant_reason": Column(TEXT, "Why the participant is excluded."),
    **ANSWERS,
}
TRIALS = {
    **PRESENTATION,
    "presentation_name": Column(TEXT, "The name that the step gave to the image, such as `left`."),
    "display": Column(
        ORDINAL,
        "Which display of the trial the image belongs to. Images that appear together share one.",
    ),
    "images_at_once": Column(COUNT, "The images in that display."),
    "trial_duration_s": Column(SECONDS, "How long the image was on the screen."),
    "samples": Column(
        COUNT, "The samples that arrived in that time. It is empty if only fixations were imported."
    ),
    "rate_hz": Column(
        "hertz",
        "The sampling rate in force. It is the one that the tracker stated, unless the samples "
        "keep an even pace that is more than 10% away from it.",
    ),
    "invalid_percent": Column(PERCENT, "How many of the samples that arrived show no eye."),
    "loss_percent": Column(
        PERCENT,
        "How many of the samples that were expected at `rate_hz` show no eye or never arrived. "
        "Bridged gaps stay lost. A presentation under 0.25 s has too few samples, so it gets the "
        "loss from 0.25 s before it to 0.25 s after it, if that is lower.",
    ),
    "rms_s2s_deg": Column(
        DEGREES,
        "The noise of the gaze: the root mean squared step between successive samples within "
        "fixations, eye by eye. Lower is better.",
    ),
    "accuracy_deg": Column(
        DEGREES,
        "The error that was measured when the calibration in force was validated. Lower is "
        "better. See docs/calibration.md#quality-measures.",
    ),
    "drift_deg": Column(DEGREES, "How far the gaze lay from the fixation cross before the image."),
    "frames": Column(COUNT, "The frames that the screen drew while the image was shown."),
    "late_frames": Column(COUNT, "Those of them that came late."),
    "interrupted": Column(
        YES_OR_NO,
        "Whether the operator or a fault cut the presentation short. One that a response ended is "
        "whole.",
    ),
    "response": Column(
        COUNT,
        "The number that the participant spoke in a counting task. Other responses are in "
        "`responses.csv`.",
    ),
    "true_count": Column(
        COUNT,
        "The scene's areas with the tag that is counted. In a clip, only those that had appeared "
        "count. See docs/methods.md#counts.",
    ),
    "image_simulated": Column(YES_OR_NO, "Whether the image is simulated, and not from a camera."),
    "x_px_per_deg": Column(
        "scene pixels per degree",
        "How many of the scene's pixels made one degree across, at the screen's centre.",
    ),
    "y_px_per_deg": Column("scene pixels per degree", "The same, up and down."),
    "clip_frames": Column(
        COUNT,
        "The frames of the clip that were due. Only a study that showed a clip has this column.",
    ),
    "dropped_clip_frames": Column(
        COUNT,
        "Those of them that never came on the screen. It is empty without a log of frames. Only a "
        "study that showed a clip has this column.",
    ),
    "count_error": Column(
        COUNT,
        "`response` minus `true_count`. It is empty unless the task says what is counted and the "
        "trial has one image.",
    ),
    "on_image_fixations": Column(
        COUNT, "All fixations on the image, including one that was under way when it appeared."
    ),
    "judged_fixations": Column(
        COUNT,
        "The fixations and pursuits that count for `min_trial_fixations`. For a lone image on the "
        "screen's centre these are the ones on it. Otherwise those beside it count too.",
    ),
    "fixations": Column(
        COUNT,
        "The fixations on the image that the heatmaps take. By default that leaves out the one "
        "that was under way when it appeared.",
    ),
    "mean_fixation_s": Column(SECONDS, "The mean duration of those fixations."),
    "off_image_fixations": Column(
        COUNT, "The fixations that the heatmaps would take if they lay on the image."
    ),
    "off_image_percent": Column(
        PERCENT,
        "How much of the time in fixations and pursuits was spent on none of the display's images.",
    ),
    "pursuits": Column(
        COUNT,
        "The smooth pursuits on the image. It is empty where none was looked for: on still "
        "images, and with imported fixations. Only a study that showed a clip has this column.",
    ),
    "pursuit_s": Column(
        SECONDS, "The time in those pursuits. Only a study that showed a clip has this column."
    ),
    "included": Column(YES_OR_NO, "Whether the presentation's gaze counts in the results."),
    "reason": Column(TEXT, "Why it is excluded."),
}
_EXCLUSIONS = {
    **PRESENTATION,
    "reason": Column(TEXT, "Every rule that it breaks, or the reason that the researcher gave."),
}
_RESPONSES = {
    **some(PRESENTATION, "participant", "group", "trial", "task"),
    "response_name": Column(
        TEXT,
        "The name of the step that asked. A name that recurs in a trial gets `_2`. A response "
        "without a name goes by its kind or, if it was missed or is its task's only one, by the "
        "usual kind in that place.",
    ),
    "response_kind": Column(TEXT, "`key`, `click`, `rating`, `text` or `count`."),
    "response": Column(
        "as given",
        "The key or what it stands for, the name of the clicked image, the rating, the typed text "
        "or the count. It is empty if the time ran out.",
    ),
    "rt_s": Column(
        SECONDS,
        "The reaction time, from the onset of the step that asked. It is empty without an answer, "
        "and for a count that the operator keyed in.",
    ),
    "correct": Column(
        "1 or 0", "Whether the response was right. It is empty if the step is not scored."
    ),
    "main_response": Column(
        YES_OR_NO,
        "Marks one response name in each task: the first that is scored, or else the first that "
        "comes after the trial's first image appears.",
    ),
    "by": Column(TEXT, "Who gave the input: `participant` or `operator`."),
    "time_s": Column(
        SECONDS, "When the response came, from the onset of the trial's first presentation."
    ),
    "click_x_px": Column(SCREEN_PX, "How far from the screen's left edge a click fell."),
    "click_y_px": Column(SCREEN_PX, "How far from the screen's top edge a click fell."),
    "response_included": Column(
        YES_OR_NO,
        "Whether the response counts. It is left out only if its trial was interrupted, the "
        "researcher excluded the trial, its participant is excluded, or it is a count that was "
        "corrected.",
    ),
    "response_reason": Column(TEXT, "Why it is left out."),
    **VARIABLES,
}

TABLES = {
    "participants": Table("participant", _PARTICIPANTS, "Excluded participants are listed too."),
    "trials": Table(
        "presentation, which is one image or clip on the screen",
        TRIALS,
        "Excluded ones are listed too, and practice is not.",
    ),
    "exclusions": Table(
        "participant or presentation that is left out",
        _EXCLUSIONS,
        "A whole participant's row names no trial.",
    ),
    "responses": Table(
        "response outside practice",
        _RESPONSES,
        "A step that ran out of time has a row too. See docs/files.md#responses.",
    ),
}
