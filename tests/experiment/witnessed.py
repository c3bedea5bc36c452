"""`gazelab run` in a real window, reading the clips' numbers from the pixels of every flip.

Its arguments are a study's folder and a file, which gets a line of JSON for each flip of a clip.
"""

import contextlib
import ctypes
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from gazelab.cli import main
from gazelab.experiment.displays.psychopy import open_display
from gazelab.experiment.lab import Lab
from gazelab.experiment.screens.views import clips_in
from tests.experiment.rigs import HURRIED
from tests.videos import number_in


def drawn(size_px, left, top, width, height):
    """A part of the frame that the next flip shows."""
    from pyglet import gl

    rgba = np.empty((height, width, 4), np.uint8)
    place = left, size_px[1] - top - height, width, height
    gl.glReadPixels(*place, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, ctypes.c_void_p(rgba.ctypes.data))
    return rgba[::-1, :, :3]


def number_drawn(size_px, rect):
    middle = round(rect.top_px + rect.height_px // 2)
    return number_in(drawn(size_px, round(rect.left_px), middle, round(rect.width_px), 1))


def run(folder, witness, *options):
    @contextlib.contextmanager
    def witnessed(protocol, now_us):
        with open_display(protocol, now_us) as display, Path(witness).open("a") as file:
            window, show, flip = display.window, display.show, display.window.flip
            clips, numbers = [], []

            def read_and_flip(at_flip):
                numbers[:] = [number_drawn(window.size_px, each.rect) for each in clips]
                for each in clips:
                    if not (path := Path(witness).with_name(f"{each.image.scene}.png")).exists():
                        whole = drawn(window.size_px, 0, 0, *window.size_px)
                        Image.fromarray(whole).save(path, compress_level=0)
                flip(at_flip)

            def show_and_note(page):
                clips[:] = clips_in(page.view)
                flip_us = show(page)
                if clips:
                    print(json.dumps([flip_us, numbers]), file=file, flush=True)
                return flip_us

            window.flip, display.show = read_and_flip, show_and_note
            yield display

    arguments = "run", folder, "--participant=p1", "--tracker=simulated", "--unattended", *options
    main(arguments, obj=Lab(open_display=witnessed, waits=HURRIED))


if __name__ == "__main__":
    run(*sys.argv[1:])
