"""Keys and pages, without a window."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.experiment.displays import psychopy
from gazelab.experiment.displays.keyboard import Keyboard, typed, typed_numbers
from gazelab.experiment.displays.pages import advice, page_shapes
from gazelab.experiment.displays.shapes import Text
from gazelab.experiment.displays.typesetting import ROOM, WRAP, largest_fit, paginated
from gazelab.experiment.stage import Status
from gazelab.experiment.trial import TrialKeys
from gazelab.experiment.views import Head, Message, Page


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
    keyboard, trial = Keyboard(), TrialKeys(Status())
    events = [lambda: keyboard.press(name, shift=shift), lambda: keyboard.type(text)]
    for event in reversed(events) if text_first else events:
        event()
    reason = points = ""
    for key in keyboard.take():
        trial.press(key)
        reason, points = typed(reason, key), typed_numbers(points, key)
    assert (trial.count, points, reason) == (number, number, text)


def test_a_key_that_macos_has_no_symbol_for_is_harmless(monkeypatch):
    key = SimpleNamespace(MOD_CTRL=2, MOD_SHIFT=1, symbol_string=lambda symbol: str(symbol + 0))
    monkeypatch.setitem(sys.modules, "pyglet.window", SimpleNamespace(key=key))
    window = SimpleNamespace(_keyboard=Keyboard())
    psychopy.Window._on_key_press(window, None, 0)
    assert window._keyboard.take() == []


def test_windows_is_asked_for_real_pixels_before_psychopy_is_imported(monkeypatch):
    asked = []
    windll = SimpleNamespace(shcore=SimpleNamespace(SetProcessDpiAwareness=asked.append))
    monkeypatch.setattr(psychopy, "ctypes", SimpleNamespace(windll=windll))
    monkeypatch.setattr(psychopy, "sys", SimpleNamespace(platform="win32", version_info=(3, 10)))
    monkeypatch.setitem(sys.modules, "psychopy", None)
    with pytest.raises(psychopy.NoDisplayError):
        psychopy.Window(0, (0, 0, 0))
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
        assert advice(replace(placed, **change), 700) == (words, not change)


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
        rows = sum(1 + len(line) * 0.5 * size // WRAP for line in shown.splitlines())
        assert size >= 28
        assert 1.15 * size * rows < ROOM


@pytest.mark.parametrize(("character", "ems"), [("視", 1), ("x", 0.5), ("H", 0.72)])
def test_text_without_spaces_stays_on_the_screen(study, character, ems):
    shapes = page_shapes(Page(Message("Title", character * 1500)), study.protocol.screen)
    (block,) = (shape for shape in shapes if isinstance(shape, Text) and shape.wrap)
    lines = block.text.splitlines()
    assert "".join(lines) == character * 1500
    assert max(map(len, lines)) * ems * block.size <= block.wrap
    assert block.y + 1.15 * block.size * len(lines) < 980
