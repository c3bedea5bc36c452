"""An image for a fixed time."""

from contextlib import suppress
from dataclasses import replace

from gazelab.experiment.loop.frame_loop import Paused
from gazelab.experiment.screens.views import Blank, Page
from gazelab.experiment.steps.cross import drift_deg
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.protocols.steps import CountStep, ShowStep
from gazelab.session.trial_events import offset_event, onset_event
from gazelab.session.trials import PlacedImage, Presentation


def show_image(trial: RunningTrial, step: ShowStep) -> None:
    """However it ends, its onset and offset are both recorded."""
    loop, keys, stimulus = trial.loop, trial.keys, trial.stimuli[step.images[0].image]
    if isinstance(count := trial.neighbour(1), CountStep):
        stimulus = replace(stimulus, count=count)
    keys.count, keys.entered = "", None  # What was typed before it is no count of this image.
    first, trial.seen = not trial.seen, True
    shown, frames, interrupted, late_us = None, 1, True, []
    last_us = before_us = loop.flip_us

    def begin(cross_drift_deg: float | None) -> Presentation:
        placed = PlacedImage(stimulus.image, stimulus.rect)
        begun = Presentation(placed, loop.flip_us, drift_deg=cross_drift_deg)
        loop.log(**onset_event(trial.number, trial.planned.variables, begun))
        return begun

    try:
        for frames in trial.frames(stimulus, step.ending.duration_s or 0):
            if frames == 1:
                shown = begin(drift_deg(trial))
                if first:
                    loop.status.drift_deg = shown.drift_deg
            elif loop.flip_us - last_us > 1.5 * loop.period_us:
                late_us.append(loop.flip_us)
            last_us = loop.flip_us
        interrupted = False
    finally:
        if loop.flip_us != before_us:
            shown = shown or begin(None)  # Cut short just after its first flip, yet it was seen.
            try:
                key = loop.frame(Page(Blank()))
                if loop.flip_us - last_us > 1.5 * loop.period_us and not interrupted:
                    late_us.append(loop.flip_us)
            finally:
                shown = replace(shown, offset_us=loop.flip_us, interrupted=interrupted)
                shown = replace(shown, frames=frames, late_frames=len(late_us))
                loop.log(**offset_event(trial.number, shown), late_flips_us=late_us[:100])
    if key:
        with suppress(Paused):  # The image is over, so the pause that is due comes soon enough.
            keys.press(key)
