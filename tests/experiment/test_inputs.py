"""From a window's events to keys with their names and times, and images loaded ahead."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from gazelab.experiment.displays.preloader import Preloader
from gazelab.experiment.displays.psychopy.events import key_event, x_time_us
from gazelab.experiment.inputs.key_guard import KeyGuard
from gazelab.experiment.inputs.key_presses import Keyboard
from gazelab.experiment.inputs.typed_text import typed
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.views import Page, Stimulus
from gazelab.geometry import Rect
from gazelab.protocols.steps import ANY_KEY, ImageId


def keys_of(*events):
    """A name in capitals is a press, and anything else is text."""
    keyboard = Keyboard("participant")
    for event in events:
        (keyboard.press if event.isupper() or event[0] == "_" else keyboard.type)(event)
    return keyboard.take()


@pytest.mark.parametrize(
    ("events", "names", "text"),
    [
        (["LEFT"], ["left"], ""),
        (["RSHIFT"], ["shift", "rshift"], ""),
        (["F5"], ["f5"], ""),
        (["NUM_ENTER"], ["enter", "num_enter"], ""),
        (["NUM_7", "7"], ["7", "num_7"], "7"),
        (["_2", "é"], ["é", "2", "_2"], "é"),
        (["F", "ф"], ["ф", "f"], "ф"),
        (["ф", "F"], ["ф", "f"], "ф"),
        (["F"], ["f"], ""),  # An input method took it.
        (["f", "f", "J", "j"], ["j"], "ffj"),  # F is held down.
        (["j", "J", "f"], ["j"], "jf"),
        (["f", "LEFT", "f"], ["left"], "ff"),
    ],
)
def test_a_press_is_one_fresh_key_with_all_its_names(events, names, text):
    keys, line = keys_of(*events), ""
    assert [list(key.names) for key in keys if key.fresh] == [names]
    for key in keys:
        line = typed(line, key.value)
    assert line == text


def test_altgr_is_not_ctrl(monkeypatch):
    key = SimpleNamespace(MOD_SHIFT=1, MOD_CTRL=2, MOD_ALT=4, symbol_string=str)
    monkeypatch.setitem(sys.modules, "pyglet.window", SimpleNamespace(key=key))
    key_event(keyboard := Keyboard("participant"), "Q", 6)
    keyboard.type("@")
    key_event(keyboard, "Q", 2)
    assert [key.value for key in keyboard.take()] == ["@", "ctrl+q"]


COMMANDS = [*"cynxarpebv0123456789", "space", "enter", "escape", "backspace"]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.sets(st.sampled_from([*COMMANDS, *"fjqgk", ANY_KEY])))
def test_whatever_the_participant_has_the_operator_can_give_every_command(theirs):
    guard, keyboard = KeyGuard(), Keyboard("operator")
    guard.reserve(theirs)

    def pressed(label):
        chord, _, key = label.rpartition("+")
        keyboard.press(key, ctrl=bool(chord))
        keyboard.type(key if len(key) == 1 and not chord else "")
        (raw,) = keyboard.take()
        assert raw.value != "ctrl+c"  # Which would end the program.
        return guard.attributed(raw)

    for command in COMMANDS:
        given = pressed(guard.for_operator(command))
        assert (given.value, given.by) == (command, "operator")
    assert all(pressed(key).by == "participant" for key in theirs - {ANY_KEY})


@pytest.mark.parametrize("now_ms", [10**6, 2**32 + 3, 5 * 2**32 + 10**6])
def test_an_x11_stamp_is_placed_on_our_clock_also_when_it_wraps(now_ms):
    now_us = 1000 * now_ms + 200
    assert x_time_us((now_ms - 12) % 2**32, now_us) == 1000 * (now_ms - 12) + 500
    assert x_time_us(now_ms % 2**32, now_us) == now_us
    assert x_time_us((now_ms + 10**5) % 2**32, now_us) is None


def test_the_preloader_holds_only_what_comes_next_and_fits(tmp_path, study):
    pixels = np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "noise.bmp")
    views = [Stimulus(ImageId(f"s{n}", "rgb"), path, Rect(n, 0, 1000, 1000)) for n in range(6)]
    views[3] = Stimulus(views[3].image, tmp_path / "gone.png", views[3].rect)
    look = Look.of(study.protocol)
    preloader = Preloader(lambda view: page_shapes(Page(view), look), most_pixels=5_000_000)

    def held(wanted):
        preloader.want(wanted)
        while not all(map(preloader.is_ready, wanted)):
            for bitmap in preloader.unsent():
                np.testing.assert_array_equal(bitmap.rgba[..., :3], pixels)
                bitmap.rgba = None
            time.sleep(0.001)
        return {n: bitmaps for n, view in enumerate(views) if (bitmaps := preloader.bitmaps(view))}

    first, then = held(views), held(views[2:])
    preloader.close()
    assert (list(first), list(then)) == ([0, 1, 2], [2, 4])
    assert first[2] is then[2]
