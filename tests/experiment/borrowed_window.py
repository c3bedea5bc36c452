"""Draw in a window that a script has made, and hand it back. Its argument is a study's folder."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab
from psychopy import event, visual

from gazelab.experiment.displays.psychopy import Window, open_display
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import Page, Stimulus
from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId
from gazelab.study import Study


def xdotool(words):
    subprocess.run(["xdotool", *words.split()], check=True)


def on_screen():
    time.sleep(0.3)  # The X server may still be at work.
    return np.asarray(ImageGrab.grab())


def main(folder):
    own = visual.Window(
        fullscr=True, units="height", color="red", viewScale=(2, 2), checkTiming=False
    )
    visual.Rect(own, size=0.1, fillColor="blue", lineColor=None, autoDraw=True)
    for _ in range(2):
        own.flip()
    before = on_screen()

    pixels = np.random.default_rng(0).integers(0, 256, (301, 601, 3), np.uint8)
    Image.fromarray(pixels).save(path := folder / "noise.png")
    view = Stimulus(ImageId("noise", "rgb"), path, Rect(91, 70, 601, 301))
    expected = np.full_like(before, 128)
    expected[70:371, 91:692], expected[:60, :60] = pixels, 255
    window = Window(own, (128, 128, 128))
    with open_display(Study.open(folder).protocol, real_time_us, window) as display:
        with window.taken_over():
            display.prepare([view])
            while not display.ready([view]):
                pass
            path.unlink()  # So it can only be drawn from what was loaded ahead.
            display.show(Page(view, flash=True))
            np.testing.assert_array_equal(on_screen(), expected)
            assert not own.mouseVisible
            xdotool("mousemove 30 40 click 1 key f sleep 0.1")
            found = [(each.value, each.place_px) for each in display.inputs()]
            assert sorted(found) == [("click", (30.5, 40.5)), ("f", None)], found
        own.flip()
        np.testing.assert_array_equal(on_screen(), before)
        xdotool("mousemove 50 60 key j sleep 0.1")
        assert (event.getKeys(), window.events.pointer_px) == (["j"], (50.5, 60.5))
    window.close()
    own.flip()
    own.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
