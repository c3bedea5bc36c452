"""What a trial showed when, by the messages that experiments send for Data Viewer."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gazelab.analysis.readers.formats.eyelink.log import NUMBER, Message
from gazelab.analysis.readers.formats.eyelink.setup import Axes
from gazelab.analysis.readers.recording import SCREEN, Anchor, Media
from gazelab.geometry import Rect, Screen
from gazelab.session.trials import Presentation

DRAWN = "!V DRAWN"
"""Stands beside an image's message where that is known to have the very time of its onset."""
ONSET = re.compile(rf"(?i)(SYNCTIME|DISPLAY[_ ]ON|(IMAGE|STIM|STIMULUS)_ONSET|{DRAWN})(\s|$)")
_OFFSET = re.compile(r"(?i)(DISPLAY[_ ]OFF|BLANK_SCREEN|(IMAGE|STIM|STIMULUS)_OFFSET)(\s|$)")
_CLEAR = re.compile(r"!V CLEAR\b")
IMAGE = re.compile(rf"(?i)!V\s+IMGLOAD\s+(FILL|CENTER|TOP_LEFT)\s+(\S.*?)((?:\s+{NUMBER}){{0,4}})")
_TOGETHER_US = 50_000
"""Messages about one display are sent one after the other."""
_NEAR_US = 100_000
_Display = tuple[int, list[Media]]


def presentations(
    messages: Sequence[Message], start_us: int, end_us: int, screen: Screen, axes: Axes
) -> list[Presentation[Media]]:
    """Those of one trial, whose gaze runs from `start_us` to `end_us`."""
    onsets_us, offsets_us, clears_us = (
        sorted(m.time_us for m in messages if pattern.match(m.text) and m.time_us < end_us)
        for pattern in (ONSET, _OFFSET, _CLEAR)
    )
    displays = _displays(messages, screen, axes)
    # An image that is named only once it has gone was there from the onset.
    timely = _timely(displays, onsets_us, offsets_us, end_us)
    displays = timely or [(start_us, displays[0][1] if len(displays) == 1 else [SCREEN])]
    timed = []
    for (sent_us, images), (next_us, _) in pairwise([*displays, (end_us + _NEAR_US, [])]):
        marked = (at for at in onsets_us if sent_us - _NEAR_US <= at < next_us - _NEAR_US)
        timed.append((max(next(marked, sent_us), start_us), images))
    shown = []
    for (onset_us, images), (next_us, _) in pairwise([*timed, (end_us, [])]):
        ends_us = [at for at in offsets_us if at > onset_us]
        ends_us += [at for at in clears_us if at > onset_us + _TOGETHER_US and images != [SCREEN]]
        if (offset_us := min(next_us, end_us, *ends_us)) > onset_us:
            shown += [Presentation(media, onset_us, offset_us) for media in images]
    return shown


def _timely(
    displays: Sequence[_Display], onsets_us: Sequence[int], offsets_us: Sequence[int], end_us: int
) -> list[_Display]:
    """Those that were named before they ended, and not as an afterthought."""
    gone_us = offsets_us[-1] if offsets_us else end_us - _NEAR_US
    before = [each for each in displays if each[0] < gone_us]
    after = [each for each in displays if gone_us <= each[0] < end_us - _NEAR_US]
    if onsets_us and onsets_us[-1] >= gone_us:
        return before + after
    if onsets_us and not before:  # The onset and the offset are those of the image named later.
        return []
    return before + [
        (sent_us, images)
        for sent_us, images in after
        if sent_us > gone_us + _NEAR_US or (before and images != before[-1][1])
    ]


def _displays(messages: Sequence[Message], screen: Screen, axes: Axes) -> list[_Display]:
    """The images that appeared together, with when the first of them was named."""
    displays: list[_Display] = []
    for time_us, text, _ in sorted(messages, key=lambda message: message.time_us):
        if found := IMAGE.fullmatch(text):
            media = _media(found[1].upper(), found[2], found[3], screen, axes)
            since_us, others = displays[-1] if displays else (time_us, [])
            places = [(each.rect, each.anchor) for each in others]
            beside = places and (media.rect, media.anchor) not in places
            if beside and time_us - since_us <= _TOGETHER_US:
                others.append(media)
            elif media not in others or time_us - since_us > _TOGETHER_US:
                displays.append((time_us, [media]))
    return displays


def media_name(path: str) -> str:
    """Experiment Builder's `.xvd` is an AVI file that it made from the user's video."""
    name = re.sub(r"^(\.{0,2}/)+", "", path.strip('"').replace("\\", "/"))
    return re.sub(r"(?i)\.xvd$", ".avi", name) or path


def _media(how: str, path: str, numbers: str, screen: Screen, axes: Axes) -> Media:
    name = media_name(path)
    values = [float(each.replace(",", ".")) for each in numbers.split()]
    if how == "FILL":
        return Media(name, Rect(0, 0, screen.width_px, screen.height_px))
    share = 0.5 if how == "CENTER" else 0
    unplaced = share * screen.width_px, share * screen.height_px
    x, y = axes.screen_px(*values[:2]) if len(values) > 1 else unplaced
    anchor = Anchor(x, y, share)
    sized = len(values) == 4 and min(values[2:]) >= 1
    return Media(name, anchor.rect(*values[2:])) if sized else Media(name, anchor=anchor)
