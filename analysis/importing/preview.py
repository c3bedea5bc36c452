"""What an import would read, and how, in words."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

import numpy as np

from gazelab.analysis.importing.missing import pattern_lines
from gazelab.analysis.readers.assembly.trial_messages import patterns_of
from gazelab.analysis.readers.recording import Recording, duration_s
from gazelab.errors import listing
from gazelab.session.gaze import EYES


def described(recording: Recording) -> Iterator[tuple[str, str]]:
    """A name and a text for each thing that was read."""
    screen, trials = recording.screen, recording.trials
    yield "Format", recording.format
    yield "Participant", recording.participant
    yield from recording.read_from.items()
    px, mm = (
        f"{screen.width_px}x{screen.height_px}",
        f"{screen.width_mm:.0f}x{screen.height_mm:.0f}",
    )
    yield "Screen", f"{px} px, {mm} mm, at {screen.distance_mm:.0f} mm"
    yield _gaze(recording)
    if any(f"{eye}_{recording.device.pupil_column}" in recording.columns for eye in EYES):
        yield "Pupil", recording.device.pupil_unit
    usual_s = median(map(duration_s, recording.showings))
    yield "Trials", f"{len(trials)}, of about {usual_s:.1f} s"
    images = [media for media in recording.media if not media.is_screen]
    yield "Images", listing((media.name for media in images), 6) or "none"
    for rect, count in Counter(media.rect for media in images if media.rect).most_common(3):
        size = f"{rect.width_px:g}x{rect.height_px:g} px"
        yield "Placement", f"{count} at {rect.left_px:g}, {rect.top_px:g}, with {size}"
    yield "Variables", listing(dict.fromkeys(name for each in trials for name in each.variables))
    if responses := sum(len(each.responses) for each in trials):
        yield "Responses", str(responses)
    if accuracies := [each.accuracy_deg for each in trials if each.accuracy_deg is not None]:
        yield "Accuracy", f"{median(accuracies):.2f} degrees"
    for number, line in enumerate(pattern_lines(patterns_of(recording.messages))):
        yield "" if number else "Messages", line


def _gaze(recording: Recording) -> tuple[str, str]:
    count = len(recording.time_us)
    if not recording.has_samples:
        x, y = (np.mean(recording.columns[name]) for name in ("x_px", "y_px"))
        return "Fixations", f"{count}, around ({x:.0f}, {y:.0f}) px"
    gaze = recording.gaze()
    text = f"{count} at {recording.rate_hz or 0:g} Hz, {1 - gaze.valid.mean():.1%} lost"
    if gaze.valid.any():
        x, y = np.nanmean(np.vstack(list(gaze.eyes_px.values())), axis=0)
        text += f", around ({x:.0f}, {y:.0f}) px"
    return "Samples", text
