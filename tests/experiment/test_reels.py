"""Decoding ahead: bounded, never waited for, and true to the frame that it names."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gazelab.errors import GazelabError
from gazelab.experiment.displays.preloader import bitmap_of
from gazelab.experiment.displays.projector import Projector
from gazelab.experiment.displays.reel import MOST_FRAMES, Reel
from gazelab.experiment.screens.step_screens import shape_of
from gazelab.experiment.screens.views import Cross, Stimulus
from gazelab.files import sha256
from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import read_timing
from tests.experiment.rigs import until
from tests.videos import number_in, numbered_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = numbered_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", frames=100)
    return Stimulus(ImageId("a", "rgb"), path, Rect(0, 0, 320, 240), timing=read_timing(path))


class Decoder:
    """The real one, which stops before frame `stall` until it is let go, and fails at `fail`."""

    def __init__(self, stall=None, fail=None):
        self.stall, self.fail, self.let_go = stall, fail, threading.Event()
        self.decoded, self.open, self.stalled = [], 0, False

    def __call__(self, path, numbers, **options):
        self.open += 1
        try:
            yield from frames_at(path, map(self._note, numbers), **options)
        finally:
            self.open -= 1

    def _note(self, number):
        if number == self.stall:
            self.stalled = True
            assert self.let_go.wait(30)
        if number == self.fail:
            raise GazelabError("It is damaged.")
        self.decoded.append(number)
        return number


def test_it_decodes_only_as_far_ahead_as_it_has_room(clip):
    reel = Reel(clip, most_pixels=5 * 320 * 240, decode=(decoder := Decoder()))
    for wanted in range(100):
        reel.wait_until_ready()
        assert len(decoder.decoded) == min(wanted + 5, 100)
        assert reel.take(wanted) == number_in(reel.rgba) == wanted
    assert reel.rgba.shape == (240, 320, 4)
    reel.close()
    reel.join()


def test_a_late_decoder_gives_the_frame_that_it_names_and_then_catches_up(clip):
    projector = Projector(decoder := Decoder(stall=MOST_FRAMES + 1))

    def cue(wanted):
        (frame,), (bitmap,) = projector.cue(clip, [wanted]), projector.bitmaps(clip).values()
        assert number_in(bitmap.rgba) == number_in(projector.glimpses(clip)[0]) == frame
        return frame

    assert (cue(0), cue(1), cue(2)) == (0, 1, 2)
    until(lambda: decoder.stalled)
    assert (cue(60), cue(70)) == (MOST_FRAMES, MOST_FRAMES)
    decoder.let_go.set()
    until(lambda: cue(70) == 70)
    assert decoder.decoded[MOST_FRAMES + 1 :][:2] == [MOST_FRAMES + 1, 70]
    projector.close()
    assert decoder.open == 0


def test_the_next_clip_is_ready_and_one_that_recurs_plays_from_its_start(clip):
    projector = Projector(decoder := Decoder())

    def is_sent():
        for bitmap in projector.unsent():
            assert number_in(bitmap.rgba) == 0
            bitmap.rgba = None
        return projector.is_ready(clip)

    for left in (4, 3, 2):
        projector.want([clip, Cross()] * left)
        until(is_sent)
        until(lambda: decoder.open == 2)
        assert [projector.cue(clip, [wanted]) for wanted in (0, 20)] == [[0], [20]]
    projector.close()
    assert (decoder.open, decoder.decoded.count(0)) == (0, 4)


def test_damage_raises_only_when_its_frame_is_due(clip):
    reel = Reel(clip, decode=Decoder(fail=10))
    reel.wait_until_ready()
    assert reel.take(9) == 9
    with pytest.raises(GazelabError, match="damaged"):
        reel.take(10)
    reel.close()
    assert np.array_equal(reel.rgba[..., 3], np.full((240, 320), 255))


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda path: path.unlink(), "no such file"),
        (lambda path: numbered_clip(path, frames=100, size=(320, 200)), "has changed since"),
        (lambda path: path.write_bytes(path.read_bytes()), None),
    ],
)
def test_no_other_clip_is_shown_in_place_of_the_one_on_record(clip, tmp_path, mishap, message):
    (path := tmp_path / "a.mp4").write_bytes(clip.path.read_bytes())
    planned = replace(clip, path=path, timing=read_timing(path), sha256=sha256(path))
    mishap(path)
    (reel := Reel(planned)).wait_until_ready()
    if message:
        with pytest.raises(GazelabError, match=message):
            reel.take(0)
    else:
        assert reel.take(0) == 0
    reel.close()


def test_no_other_image_is_shown_in_place_of_the_one_on_record(clip, tmp_path):
    Image.new("RGB", (32, 24), "red").save(path := tmp_path / "a.png")
    picture = shape_of(replace(clip, path=path, timing=None, sha256=sha256(path)))
    assert bitmap_of(picture).rgba[0, 0].tolist() == [255, 0, 0, 255]
    Image.new("RGB", (32, 24), "blue").save(path)
    with pytest.raises(GazelabError, match="has changed since"):
        bitmap_of(picture)
