"""What the steps of one trial share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.loop.prompts import confirm_stop
from gazelab.experiment.screens.views import Page, Stimulus, View
from gazelab.experiment.steps.operator_keys import OperatorKeys
from gazelab.protocols.steps import ImageId, PlannedTrial, Step


@dataclass
class RunningTrial:
    loop: FrameLoop
    number: int
    planned: PlannedTrial
    stimuli: Mapping[ImageId, Stimulus]
    eyes: tuple[str, ...] = ()
    """Those that the calibration in force was accepted for."""
    index: int = 0
    """Of the step that is running."""
    seen: bool = False
    """Once an image has begun, the trial is not run again, however it ends."""

    def __post_init__(self) -> None:
        self.keys = OperatorKeys(self.loop.status)

    def neighbour(self, offset: int) -> Step | None:
        """The step before the one that is running (-1), or after it (1)."""
        return dict(enumerate(self.planned.steps)).get(self.index + offset)

    def frames(self, view: View, duration_s: float) -> Iterator[int]:
        """Count frames from 1, ending so that the next flip is the one nearest to the deadline."""
        loop, keys = self.loop, self.keys
        page, operator = Page(view), keys.page(view)
        frame, last_us = 0, 0.0
        while not frame or loop.flip_us < last_us:
            key = loop.frame(page, operator)
            if not frame:
                last_us = loop.flip_us + duration_s * 1e6 - 1.5 * loop.period_us
            frame += 1
            yield frame
            loop.watchdog.check()
            if key:
                keys.press(key)
                operator = keys.page(view)

    def pause_if_asked(self) -> None:
        """Follow up an Escape that was pressed during an image."""
        if self.keys.pause:
            self.keys.pause = False
            confirm_stop(self.loop)
