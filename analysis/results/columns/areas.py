"""The tables of areas of interest, and the one that has every measure."""

from gazelab.analysis.results.columns.description import (
    COUNT,
    PERCENT,
    SECONDS,
    SHARE,
    TEXT,
    YES_OR_NO,
    Column,
    Table,
)
from gazelab.analysis.results.columns.trials import ANSWERS, PRESENTATION, TRIALS, VARIABLES

_AREAS = {
    **PRESENTATION,
    "area": Column(TEXT, "The area's name, or the tag whose areas are taken together."),
    "tags": Column(TEXT, "The area's tags."),
    "combined": Column(YES_OR_NO, "Whether the row is for all the areas of one tag together."),
    "looked": Column(
        YES_OR_NO, "Whether the area had a visit. On a still image, any fixation in it makes one."
    ),
    "dwell_s": Column(
        SECONDS,
        "The time for which looks lay in the area or its margin. It is 0 if the area was never "
        "looked at.",
    ),
    "dwell_percent": Column(
        PERCENT, "That time as a part of the time in all looks, on the images or off them."
    ),
    "area_fixations": Column(COUNT, "The looks in its visits."),
    "first_fixation_s": Column(
        SECONDS,
        "When its first visit began, from the moment at which the image appeared. It is empty if "
        "the area was never looked at.",
    ),
    "first_visit_s": Column(
        SECONDS,
        "The dwell of the first visit, which the end of the presentation can cut short. It is "
        "empty if the area was never looked at.",
    ),
    "started_inside": Column(
        YES_OR_NO,
        "Whether the gaze was already in the area when the image appeared. Of imported fixations "
        "without onsets, the first one decides.",
    ),
    "visits": Column(
        COUNT,
        "How many times the gaze came to the area. Looks that follow one another in it are one "
        "visit. For clips, see docs/moving-areas.md#visits.",
    ),
    "revisits": Column(COUNT, "The visits after the first."),
    "first_saccade_s": Column(
        SECONDS,
        "When the first saccade of at least 1° began, wherever it went. It is the same for all "
        "areas of a display.",
    ),
    "first_saccade_to_area": Column(
        YES_OR_NO, "Whether the look after that saccade lay in the area."
    ),
    "area_percent": Column(
        PERCENT,
        "How much of the display's images the area covers, with its margin. Someone who looks "
        "everywhere alike would have this `dwell_percent`.",
    ),
    "visible_s": Column(
        SECONDS,
        "How long the area was visible. If it never was, its measures are empty. Only a study "
        "that showed a clip has this column and those that follow it.",
    ),
    "appeared_s": Column(
        SECONDS, "When the area first became visible, from the start of the presentation."
    ),
    "visible_dwell_percent": Column(
        PERCENT,
        "The dwell as a part of the time in looks while the area was visible. It is empty if "
        "there was no look then.",
    ),
    "appearance_to_look_s": Column(
        SECONDS,
        "The time from `appeared_s` to the first visit. It is about 0 where `appeared_inside` is "
        "true.",
    ),
    "appeared_inside": Column(
        YES_OR_NO,
        "Whether the area appeared where the eyes already were. For an area that was there at the "
        "onset, it equals `started_inside`.",
    ),
}
_TRANSITIONS = {
    **PRESENTATION,
    "from_area": Column(
        TEXT,
        "The area that the gaze left, or `(elsewhere)` for a place in no area. With several "
        "images, it begins with its image's name, as in `left: face`.",
    ),
    "to_area": Column(TEXT, "The area that the gaze went to, named in the same way."),
    "count": Column(COUNT, "How often the gaze made this move."),
}
_OBSERVATIONS = {
    "response": Column("as given", "The trial's main response, as `responses.csv` has it."),
    "rt_s": Column(SECONDS, "The reaction time of the main response."),
    "correct": Column("1 or 0", "Whether the main response was right."),
    "<name>_response": Column(
        "as given",
        "The response of that name. These three columns exist if the study has several responses, "
        "or you named the step.",
    ),
    "<name>_rt_s": Column(SECONDS, "Its reaction time."),
    "<name>_correct": Column("1 or 0", "Whether it was right."),
    "pupil_change": Column(
        "as in `pupil_unit`",
        "The pupil's mean size in its window, minus the baseline. Above zero is wider. See "
        "docs/pupil.md.",
    ),
    "pupil_peak": Column(
        "as in `pupil_unit`",
        "Its largest size in the window, minus the baseline. Noise and a longer window both raise "
        "it.",
    ),
    "pupil_baseline": Column("as in `pupil_unit`", "Its mean size just before the image appeared."),
    "pupil_unit": Column(
        TEXT,
        "`mm` for a diameter in millimetres, or `diameter_au` or `area_au` for a tracker's own "
        "units. See docs/pupil.md#units.",
    ),
    "pupil_bridged_percent": Column(
        PERCENT, "How much of the window was bridged, and not measured."
    ),
    "pupil_lost_percent": Column(
        PERCENT,
        "How much of it lay in gaps that were too long to bridge, and is left out of the mean.",
    ),
    "pupil_missing": Column(TEXT, "Why the pupil has no value. See docs/pupil.md#the-measures."),
    "luminance": Column(
        SHARE,
        "How bright the whole screen was, from 0 for black to 1 for white. See "
        "docs/pupil.md#light-gaze-and-duration.",
    ),
    "image_luminance": Column(SHARE, "The same for the image alone."),
    "subset": Column(TEXT, "The protocol's subset that holds the image."),
    "scene_source": Column(TEXT, "Where the scene came from, as `stimuli/scenes.yaml` says."),
    **ANSWERS,
    **VARIABLES,
    "first_of_presentation": Column(
        YES_OR_NO,
        "Marks one row of each presentation. Keep these rows to model a measure of the image, "
        "such as `fixations`.",
    ),
    "first_of_display": Column(
        YES_OR_NO,
        "Marks one row of each display. Keep these rows to model the pupil, the first saccade or "
        "the quality of the gaze.",
    ),
    "first_of_trial": Column(
        YES_OR_NO, "Marks one row of each trial. Keep these rows to model a response."
    ),
}

TABLES = {
    "areas": Table(
        "included presentation and area of interest",
        _AREAS,
        "A look is a fixation or, in a clip, a smooth pursuit. See docs/areas.md#the-measures, "
        "and for clips docs/moving-areas.md#the-measures.",
    ),
    "transitions": Table("pair of areas between which the gaze moved in a display", _TRANSITIONS),
    "observations": Table(
        "presentation and area, with all that is known of it",
        _OBSERVATIONS,
        "It has the columns of `areas.csv` and of `trials.csv`, and these besides. See "
        "docs/files.md#observations.",
        borrowed={**TRIALS, **_AREAS},
    ),
}
