"""Keys and pages, without a window."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gazelab.experiment.displays import psychopy
from gazelab.experiment.displays.psychopy.events import key_event
from gazelab.experiment.inputs.key_presses import Keyboard
from gazelab.experiment.inputs.typed_text import typed, typed_numbers
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.drawables import Text
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import advice, page_shapes
from gazelab.experiment.screens.typesetting import ROOM, WRAP, largest_fit, paginated, typeset
from gazelab.experiment.screens.views import Head, Message, OperatorStatus, Page
from gazelab.experiment.steps.operator_keys import OperatorKeys
from gazelab.protocols.schema.procedure import ScreenSettings
from gazelab.protocols.schema.words import ENGLISH


@pytest.mark.parametrize("text_first", [False, True])
@pytest.mark.parametrize(
    ("name", "shift", "text", "number"),
    [
        ("_2", False, "2", "2"),
        ("_2", True, "@", ""),
        ("_2", False, "é", "2"),  # A French keyboard, without Shift and with it.
        ("_2", True, "2", "2"),
        ("APOSTROPHE", False, "'", ""),  # There a 4, but here next to Enter.
        ("NUM_2", False, "2", "2"),
    ],
)
def test_a_digit_is_typed_once_on_any_layout(text_first, name, shift, text, number):
    keyboard, trial = Keyboard("operator"), OperatorKeys(OperatorStatus())
    events = [lambda: keyboard.press(name, shift=shift), lambda: keyboard.type(text)]
    for event in reversed(events) if text_first else events:
        event()
    reason = points = ""
    for key in keyboard.take():
        trial.press(key)
        reason, points = typed(reason, key.value), typed_numbers(points, key.value)
    assert (trial.count, points, reason) == (number, number, text)


def test_a_key_that_macos_has_no_symbol_for_is_harmless(monkeypatch):
    key = SimpleNamespace(
        MOD_CTRL=2, MOD_SHIFT=1, MOD_ALT=4, symbol_string=lambda symbol: str(symbol + 0)
    )
    monkeypatch.setitem(sys.modules, "pyglet.window", SimpleNamespace(key=key))
    key_event(keyboard := Keyboard("participant"), None, 0)
    keyboard.type("é")
    assert [(key.value, key.fresh) for key in keyboard.take()] == [("é", True)]


@pytest.mark.parametrize("person", ["participant", "operator"])
def test_a_key_has_its_own_time_and_the_owner_of_its_window(person):
    keyboard, before_us = Keyboard(person), real_time_us()
    keyboard.press("SPACE")
    after_us = real_time_us()
    (key,) = keyboard.take()
    assert (key.device, key.value, key.by) == ("keyboard", "space", person)
    assert before_us <= key.time_us <= after_us


def test_windows_is_asked_for_real_pixels_before_psychopy_is_imported(monkeypatch):
    asked = []
    windll = SimpleNamespace(shcore=SimpleNamespace(SetProcessDpiAwareness=asked.append))
    monkeypatch.setattr("ctypes.windll", windll, raising=False)
    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setitem(sys.modules, "psychopy", None)
    with pytest.raises(psychopy.NoDisplayError):
        psychopy.Window.open(0, (0, 0, 0))
    assert asked == [2]  # PROCESS_PER_MONITOR_DPI_AWARE


def test_the_guide_says_which_way_to_move():
    placed = Head((0.42, 0.5), (0.58, 0.5), 700)
    for change, words in [
        ({}, "Well placed"),
        ({"distance_mm": 800}, "Move closer"),
        ({"distance_mm": 600}, "Move back"),
        ({"left": (0.7, 0.5), "right": (0.9, 0.5)}, "Move left"),
        ({"left": (0.4, 0.9), "right": (0.6, 0.9)}, "Sit higher"),
        ({"left": None}, "Only one eye seen"),
        ({"left": None, "right": None}, "No eyes seen"),
    ]:
        phrase, well_placed = advice(replace(placed, **change), 700)
        assert (ENGLISH(phrase), well_placed) == (words, not change)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "line\n", "end\n\n", "視"]), st.integers(0, 300)),
        max_size=5,
    )
)
def test_a_long_text_is_shown_whole_and_legibly(runs):
    text = "".join(part * times for part, times in runs)
    pages = paginated(text)
    assert "".join("".join(pages).split()) == "".join(text.split())
    for page in pages:
        shown, size, _ = largest_fit(page, ROOM)
        assert size >= 28
        assert 1.15 * size * len(shown.splitlines()) < ROOM


def ink(text):
    """The left, top, right and bottom of the pixels that a text covers, if any."""
    picture, left_px, top_px = typeset(text)
    assert max(picture.size) <= 4096  # What every graphics card can hold.
    box = picture.getchannel("A").getbbox()
    return box and np.add(box, (left_px, top_px) * 2)


@pytest.mark.parametrize("character", ["視", "i", "W", "Ж", "@"])
def test_text_without_spaces_fills_the_page_and_stays_on_it(study, character):
    shapes = page_shapes(Page(Message("Title", character * 1000)), Look.of(study.protocol))
    (block,) = (shape for shape in shapes if isinstance(shape, Text) and shape.wrap)
    assert "".join(block.text.splitlines()) == character * 1000
    left, _, right, bottom = ink(block)
    assert right - left == pytest.approx(WRAP - 20, abs=30)
    assert bottom < 980


AWKWARD = [
    *("e\u0301", "\u0301", "\u0903", "❤\ufe0f", "👨\u200d👧", "กี่", "नमस्ते", "مرحبا", "﷽", "視"),
    *("\0", "\x1b", "\t", "\r", "\n", "\u2028", "\u202e", "\ufeff", "\ud83d", "\U0010ffff", " "),
]
RUNS = st.lists(
    st.tuples(st.sampled_from(AWKWARD) | st.characters(), st.sampled_from([1, 2, 40, 5000])),
    min_size=1,
    max_size=4,
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(RUNS, st.sampled_from([(1920, 1080), (800, 450)]))
@example([("a", 1), ("\u0301", 5000)], (1920, 1080))
@example([("\u0903", 5000)], (1920, 1080))
def test_any_text_is_drawn_within_the_screen(runs, size_px):
    text = "".join(part * times for part, times in runs)[:5000]
    screen = ScreenSettings(
        width_px=size_px[0], height_px=size_px[1], width_mm=528, height_mm=297, distance_mm=700
    )
    page = Page(Message(text[:200], paginated(text)[0]))
    for shape in page_shapes(page, Look(screen)):
        if (box := ink(shape)) is not None:
            assert min(box) >= 0
            assert (box[2:] <= size_px).all()


@pytest.mark.parametrize(("typed_as", "plain"), [("cafe\u0301", "café"), ("a\tb\0c", "a b c")])
def test_a_text_looks_alike_however_it_was_typed(typed_as, plain):
    one, other = (typeset(Text(0, 0, text, 30, (0, 0, 0))) for text in (typed_as, plain))
    assert one == other
