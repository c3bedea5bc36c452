"""What a user's script holds while it is being recorded."""

import atexit
import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from types import TracebackType
from typing import Any

from frozendict import frozendict

from gazelab.errors import GazelabError
from gazelab.experiment.displays.psychopy.script_window import Drawn, ScriptWindow
from gazelab.experiment.inputs.key_presses import key_name
from gazelab.experiment.loop.frame_loop import FrameLoop, Paused, Stopped
from gazelab.experiment.loop.prompts import confirm_stop
from gazelab.experiment.loop.watchdog import STALE_S
from gazelab.experiment.markers.codes import check_code
from gazelab.experiment.own_script.script_clip import ScriptClip
from gazelab.experiment.own_script.script_trials import ScriptTrials
from gazelab.experiment.own_script.study_images import StudyImages
from gazelab.experiment.screens.views import XY, Blank, Images, Page, Stimulus
from gazelab.experiment.session.conductor import Conductor
from gazelab.experiment.session.sitting import trials_begun
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.session.trials import Response, ResponseKind
from gazelab.study.shown_scenes import planned_rect


class SessionStoppedError(GazelabError):
    """The participant did not consent, or the operator stopped on one of gazelab's screens."""


class ScriptSession:
    """A session that is being recorded. `gazelab.experiment.record` makes one."""

    def __init__(
        self,
        plan: SittingPlan,
        loop: FrameLoop,
        window: ScriptWindow,
        images: StudyImages,
        resources: ExitStack,
    ) -> None:
        self.folder: Path = plan.folder
        self.group: str = plan.group
        self.seed: int = plan.seed
        """For shuffling. It is the same when the session is resumed."""
        self.group_variables = dict(plan.protocol.groups[plan.group].variables)
        self.trials_done = trials_begun(plan.earlier) if plan.earlier else 0
        """How many trials earlier sittings began. A resumed script leaves those out."""
        self._loop, self._window, self._images = loop, window, images
        self._resources: ExitStack | None = resources
        self._conductor = Conductor(loop)
        self._trials = ScriptTrials(loop.log, loop.markers, loop.screen, self.trials_done)
        self._eyes: tuple[str, ...] = ()
        self._practice = False
        self._clips: list[ScriptClip] = []
        """Those that are decoding, the last to be drawn last."""
        self._ours = False
        """Whether gazelab's own screens have the window."""
        resources.enter_context(window.reporting(self._flipped))
        resources.callback(lambda: self._trials.cut_short(loop.tracker.now_us()))
        resources.callback(self._rewind_clips)
        atexit.register(self.stop)
        resources.callback(atexit.unregister, self.stop)

    def trial(
        self,
        variables: Mapping[str, Any] | None = None,
        *,
        images: Sequence[Any] = (),
        task: str | None = None,
        practice: bool = False,
    ) -> None:
        """Begin a trial, which ends the one before.

        Each of the `images`, which are `ImageStim`s or clips, is timed and placed by its flips.
        If the tracker or the disk has failed meanwhile, the operator is asked first.
        """
        self.end_trial()
        loop, given = self._loop, {**self.group_variables, **(variables or {})}
        known = {str(name).strip(): _text(value) for name, value in given.items()}
        known["task"] = task or known.get("task") or "task"
        if self._needs_attention():
            self._take_over(self._attend)
        listed = images if isinstance(images, Sequence) else [images]
        self._clips = [each for each in listed if isinstance(each, ScriptClip)]
        for clip in self._clips:
            clip.load()
        self._window.watch([each for each in listed if each not in self._clips], self._identified)
        filled = frozendict({name: text for name, text in known.items() if name and text})
        self._practice = bool(practice)
        self._trials.begin(filled, practice=self._practice, has_images=bool(images))
        loop.status.title, loop.status.trial = filled["task"], self._trials.begun

    def end_trial(self) -> None:
        """End the trial. What it shows counts until the next flip takes it away."""
        self._check_open()
        self._trials.end(self._loop.tracker.now_us())
        self._window.watch((), self._identified)
        self._rewind_clips()

    def clip(
        self,
        file: str | os.PathLike[str],
        *,
        pos: XY = (0, 0),
        size: XY | None = None,
        name: str = "",
    ) -> ScriptClip:
        """A clip to give to `trial` among its images, and to draw before each flip.

        `pos` and `size` are in the window's units. It keeps its shape, and is as large as fits.
        """
        self._check_open()
        study, image = self._images.study, self._images.find(os.fspath(file), "clips")
        if not (timing := study.timing(*image)):
            raise GazelabError(f"{file} is a still image. Show it with an ImageStim.")
        rect = planned_rect(self._loop.protocol.screen, timing.shape, self._window.place(pos, size))
        stimulus = Stimulus(image, study.image_path(*image), rect, name=_text(name), timing=timing)
        return ScriptClip(stimulus, self._loop, self._window, self._drew)

    def mark(self, name: str, code: int = 0) -> None:
        """Name what the next flip shows, such as a cue, and send `code` to the marker devices."""
        self._check_open()
        check_code(code)
        self._trials.mark(_text(name), code)

    def respond(
        self,
        value: Any,
        *,
        correct: Any = None,
        rt_s: float | None = None,
        name: str = "",
        typed: bool = False,
    ) -> None:
        """Record a response: a key or a label, a number, `typed` text, or None for no answer.

        Without `rt_s`, it is timed from the trial's latest image or mark to this call.
        """
        self._check_open()
        if isinstance(value, list | tuple) and len(value) < 2:  # As PsychoPy gives keys.
            value = value[0] if value else None
        if isinstance(value, list | tuple):
            raise GazelabError(f"{value!r:.60} is several responses. Give respond() one at a time.")
        kind: ResponseKind = "text" if typed else "key"
        if isinstance(value, Real) and not isinstance(value, bool) and not typed:
            kind, value = "rating", _number(value, "A rating")
        else:
            value = _text(getattr(value, "name", value)) or None
        rt_us = None if rt_s is None or value is None else round(1e6 * _number(rt_s, "rt_s"))
        if correct is not None and correct not in (True, False):
            raise GazelabError(f"correct is {correct!r:.40}. Give True, False or None.")
        scored, now_us = None if correct is None else bool(correct), self._loop.tracker.now_us()
        response = Response(kind, value, now_us, "participant", _text(name), rt_us, scored)
        self._loop.status.note_response(self._trials.respond(response), practice=self._practice)

    def gaze(self) -> XY | None:
        """The latest gaze in the window's units, or None while no eye is seen."""
        self._check_open()
        loop = self._loop
        by_eye = dict(zip(("left", "right"), loop.feed.latest_gaze_px(), strict=True))
        seen = [place for eye in self._eyes if (place := by_eye.get(eye))]
        if not seen or not self._has_samples(STALE_S):
            return None
        x_px, y_px = (sum(axis) / len(seen) for axis in zip(*seen, strict=True))
        return self._window.in_units((x_px, y_px))

    def calibrate(self) -> None:
        """Calibrate again, as after a break. It ends the trial that is running."""
        self.end_trial()
        self._loop.status.recalibrate = True
        self._take_over(self._attend)

    def close(self) -> None:
        """Validate once more, unless the window has been closed, and complete the session."""
        if self._resources:
            self.end_trial()
            if self._window.is_open:
                self._take_over(self._conductor.finish)
            self._release(None)

    def stop(self) -> None:
        """End the recording without completing the session, so that it can be resumed."""
        self._release(Stopped())

    def __enter__(self) -> "ScriptSession":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if error is None:
            self.close()
        self._release(error)

    def _release(self, error: BaseException | None) -> None:
        resources, self._resources = self._resources, None
        if resources:
            resources.__exit__(type(error) if error else None, error, None)

    def _check_open(self) -> None:
        if not self._resources:
            raise GazelabError(f"The recording in {self.folder} has ended. Nothing can be added.")

    def _identified(self, drawn: Drawn) -> Stimulus:
        image = self._images.find(drawn.file)
        return Stimulus(image, self._images.study.image_path(*image), drawn.rect, name=drawn.name)

    def _flipped(self, stimuli: Sequence[Stimulus]) -> None:
        self._trials.flipped(flip_us := self._loop.tracker.now_us(), stimuli)
        for stimulus, clip in {each.stimulus: each for each in self._clips}.items():
            if stimulus in stimuli:
                place = self._trials.played(stimulus, clip.flipped(flip_us))
                self._loop.status.playback = (playhead := clip.playhead).played
                if place and self._loop.recorder:
                    self._loop.recorder.frame(*place, flip_us, playhead.frame, playhead.clip_us)
        if not self._ours:
            self._loop.flipped_elsewhere(Images(tuple(stimuli)) if stimuli else Blank())

    def _drew(self, clip: ScriptClip) -> None:
        self._clips = [*(each for each in self._clips if each is not clip), clip]

    def _rewind_clips(self) -> None:
        while self._clips:
            self._clips.pop().rewind()

    def _has_samples(self, within_s: float) -> bool:
        since_us = self._loop.tracker.now_us() - 1e6 * within_s
        return len(self._loop.feed.between(since_us, math.inf)) > 0

    def _needs_attention(self) -> bool:
        loop = self._loop
        loop.gather()
        failed = loop.watchdog.fault or loop.feed.notices or (loop.recorder and loop.recorder.error)
        silent = not self._has_samples(loop.waits.silence_s)
        return bool(failed or silent or loop.rate_in_doubt or self._operator_paused())

    def _operator_paused(self) -> bool:
        return any(key.by == "operator" and key_name(key) == "escape" for key in self._loop.inputs)

    def _attend(self) -> None:
        loop, paused = self._loop, self._operator_paused()
        loop.inputs.clear()
        try:
            # The watchdog counts silence in frames, and a script may flip only once in a trial.
            while loop.watchdog.armed and loop.watchdog.silent_us <= 1e6 * loop.waits.silence_s:
                loop.frame_or_pause(Blank())
                if self._has_samples(loop.waits.silence_s):
                    break
        except Paused:
            paused = True
        if paused:
            confirm_stop(loop)
        self._eyes = self._conductor.ready().eyes

    def _take_over(self, work: Callable[[], None]) -> None:
        self._ours = True
        try:
            with self._window.window.taken_over():
                work()
                self._loop.flip(Page(Blank()))
        except BaseException as error:
            self._release(error)
            if isinstance(error, Stopped):
                raise SessionStoppedError(
                    f"The operator stopped. What was recorded is kept in {self.folder}. To go on, "
                    "give record resume=True."
                ) from None
            raise
        finally:
            self._ours = False


def _number(value: Any, what: str) -> float:
    if not isinstance(value, Real) or not abs(float(value)) < 1e9:
        raise GazelabError(f"{what} must be a number, but is {value!r:.40}.")
    return float(value)


def _text(value: Any) -> str:
    """As a table holds it: what is missing is empty, and a whole number has no decimals."""
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()
