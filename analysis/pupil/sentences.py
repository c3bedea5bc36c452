"""What was done to the pupil, for a methods section."""

import pandas as pd

from gazelab.analysis.pupil.cleaning import BLINK_S, MADS, POSSIBLE_MM
from gazelab.analysis.pupil.study_pupil import UNIT_WORDS
from gazelab.protocols.schema.pupil import PupilSettings


def pupil_methods(settings: PupilSettings, pupil: pd.DataFrame) -> str:
    """`pupil` has the rows of `Dataset.pupil` that are included. Empty if none has a number."""
    measured = pupil[pupil["pupil_change"].notna()]
    if measured.empty:
        return ""
    unit = measured["pupil_unit"].iloc[0]
    limits = "sizes outside {:g} to {:g} mm, ".format(*POSSIBLE_MM) * (unit == "mm")
    smoothed = ""
    if settings.smooth_hz:
        smoothed = (
            f", and the trace was smoothed by a Gaussian low-pass at {settings.smooth_hz:g} Hz"
        )
    window = "the whole presentation"
    if settings.window_s:
        window = "{:g} to {:g} s after the onset".format(*settings.window_s)
    return (
        f"Pupil size was recorded as {UNIT_WORDS[unit]}. Following Kret and Sjak-Shie (2019), "
        f"each eye was cleaned of {limits}isolated samples, dilation speeds and departures from a "
        f"running median beyond {MADS} median absolute deviations, and the "
        f"{1000 * settings.margin_s:g} ms on either side of gaps of {1000 * BLINK_S:g} ms or more. "
        "The eyes were averaged, and a lost eye was rebuilt from the other and their usual "
        f"difference. Gaps of up to {1000 * settings.max_gap_s:g} ms were bridged linearly"
        f"{smoothed}. The mean over the {1000 * settings.baseline_s:g} ms before the onset was "
        f"subtracted, and the change was measured over {window}. Presentations without a baseline, "
        f"or with more than {settings.max_bridged_percent:g}% bridged or lost, got no value. In "
        f"all, {len(pupil) - len(measured)} of {len(pupil)} had none, and in the rest "
        f"{measured['pupil_bridged_percent'].mean():.1f}% of the time was bridged."
    )
