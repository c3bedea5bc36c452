"""A simulated session whose process dies at a seeded moment, with no chance to tidy up."""

import os
import random
import signal

from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.screens.views import Stimulus, Wording
from gazelab.study import Study
from tests.experiment.rigs import sit


class Doomed(VirtualDisplay):
    """Writes down each feedback that it has shown.

    It dies just as one appears or, for an odd seed, a moment after any frame of the trials.
    """

    def __init__(self, seed, trials, witness):
        super().__init__()
        self._witness, self._last, draw = witness, None, random.Random(seed)
        self._feedbacks_left = draw.randrange(trials - 1) + 1
        self._frames_left = draw.randrange(100) if seed % 2 else 0
        self._delay_s = draw.uniform(1e-6, 1e-3) if seed % 2 else 0
        self._frames_left += draw.randrange(200) * (seed % 4 == 3)

    def show(self, page):
        if isinstance(page.view, Wording) and isinstance(self._last, Stimulus):
            os.write(self._witness, f"{page.view.lettering.text}\n".encode())
            self._feedbacks_left -= 1
        self._last = page.view
        if self._feedbacks_left <= 0:
            if self._frames_left == 0 and not self._delay_s:
                os.kill(os.getpid(), signal.SIGKILL)
            if (
                self._frames_left == 0
            ):  # With no handler, the alarm ends the process as a kill does.
                signal.setitimer(signal.ITIMER_REAL, self._delay_s)
            self._frames_left -= 1
        return super().show(page)


def sit_until_killed(folder, seed, trials, witness):
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    sit(
        Study.open(folder), display=Doomed(seed, trials, os.open(witness, os.O_WRONLY | os.O_CREAT))
    )
