"""How a trial's steps look, in the pixels of the participant's screen."""

import math
from dataclasses import replace

from gazelab.experiment.screens.drawables import (
    BLACK,
    HEIGHT,
    WHITE,
    WIDTH,
    Colour,
    Disc,
    Drawable,
    Footage,
    Picture,
    Rectangle,
    Text,
    fitted,
)
from gazelab.experiment.screens.lettering import leading
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.typesetting import WRAP, wrapped
from gazelab.experiment.screens.views import (
    XY,
    Cross,
    Images,
    Scale,
    StepView,
    Stimulus,
    TypedLine,
    Wording,
    stimuli_in,
)
from gazelab.geometry import Screen
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import Lettering

TEXT_SIZE, CAPTION_SIZE = 54, 36
"""On a page of 1920 x 1080, like all the lengths below."""
_SCALE_TOP, _SCALE_HEIGHT, _SCALE_WIDTH, _WIDEST_POINT = 540, 110, 1560, 170
MOST_BOXES = 21
"""A scale with more points is drawn as a line."""
_SMALLEST = 8
_LINE = Rectangle(280, 540, 1360, 200, WHITE)


def step_shapes(view: Cross | Stimulus | StepView, look: Look) -> list[Drawable]:
    screen, ink = look.screen.geometry, look.ink
    shapes: list[Drawable] = [shape_of(each) for each in stimuli_in(view)]
    match view:
        case Cross():
            shapes += _cross(screen, ink)
        case Images():
            shapes += _cross(screen, ink) if view.cross else []
            shapes += _caption(view, view.caption, look) if view.caption else []
        case Wording():
            middle = screen.width_px / 2, screen.height_px / 2
            shapes += [_lettering(view.lettering, middle, TEXT_SIZE, look)]
        case Scale():
            shapes += _on_screen(_question(view, look) + _scale(view, look), screen)
        case TypedLine():
            shapes += _on_screen(_question(view, look) + _typed_line(view, look), screen)
    return shapes


def shape_of(stimulus: Stimulus) -> Picture | Footage:
    rect = stimulus.rect
    placed = rect.left_px, rect.top_px, rect.width_px, rect.height_px, stimulus.path
    return Footage(*placed) if stimulus.timing else Picture(*placed, stimulus.sha256)


def patch_shapes(protocol: Protocol, *, lit: bool) -> list[Drawable]:
    """The photodiode's patch, if there is one."""
    if not (patch := protocol.markers.photodiode):
        return []
    rect, level = patch.rect(protocol.screen.geometry), 255 * lit
    return [Rectangle(rect.left_px, rect.top_px, rect.width_px, rect.height_px, (level,) * 3)]


def scale_points(scale: Scale, screen: Screen) -> dict[int, Rectangle]:
    """Where a click gives each number."""
    boxes = _on_screen([*_points(scale).values()], screen)
    return dict(enumerate((box for box in boxes if isinstance(box, Rectangle)), scale.least))


def _on_screen(shapes: list[Drawable], screen: Screen) -> list[Drawable]:
    whole = Rectangle(0, 0, screen.width_px, screen.height_px, BLACK)
    return fitted(shapes, (WIDTH, HEIGHT), whole)


def _unit(screen: Screen) -> float:
    return min(screen.width_px / WIDTH, screen.height_px / HEIGHT)


def _cross(screen: Screen, ink: Colour) -> list[Drawable]:
    x, y = screen.width_px / 2, screen.height_px / 2
    arm, half = round(0.4 * screen.px_per_deg), max(1, round(0.04 * screen.px_per_deg))
    return [
        Rectangle(x - arm, y - half, 2 * arm, 2 * half, ink),
        Rectangle(x - half, y - arm, 2 * half, 2 * arm, ink),
    ]


def _block(text: Text, room: float, look: Look) -> tuple[Text, float]:
    """A wrapped text, made smaller until it is no higher than the room, and its height."""
    size = text.size
    while True:
        height = (
            leading(text.text) * size * len(wrapped(text.text, text.wrap / size, look.typeface))
        )
        if height <= room or size <= _SMALLEST:
            return replace(text, size=size), height
        size *= 0.92


def _lettering(words: Lettering, usual: XY, usual_size: float, look: Look) -> Text:
    """Centred on its place. Unless its size is stated, it shrinks until the screen holds it."""
    screen = look.screen.geometry
    x, y, width, height = words.place or (*usual, None, None)
    size = words.size_px or usual_size * _unit(screen)
    wrap = width or max(size, min(WRAP * _unit(screen), 2 * min(x, screen.width_px - x)))
    room = math.inf if words.size_px else height or 1.9 * min(y, screen.height_px - y)
    text = Text(x, y, words.text, size, words.colour or look.ink, "center", wrap=wrap)
    text, height = _block(text, room, look)
    return replace(text, y=y - height / 2)


def _caption(view: Images, caption: Lettering, look: Look) -> list[Drawable]:
    """Below the images. If they reach the foot of the screen, it lies on a patch of background."""
    screen = look.screen.geometry
    bottom_px = max(each.rect.top_px + each.rect.height_px for each in view.stimuli)
    y_px = min(bottom_px + 80 * _unit(screen), screen.height_px - 50 * _unit(screen))
    text = _lettering(caption, (screen.width_px / 2, y_px), CAPTION_SIZE, look)
    if caption.place or text.y - text.size >= bottom_px:
        return [text]
    lines = wrapped(text.text, text.wrap / text.size, look.typeface)
    width = text.size * (max(map(look.ems, lines)) + 1)
    height = text.size * (leading(text.text) * len(lines) + 0.4)
    grey = (look.screen.background_grey,) * 3
    return [Rectangle(text.x - width / 2, y_px - height / 2, width, height, grey), text]


def _question(view: Scale | TypedLine, look: Look) -> list[Drawable]:
    question = Text(WIDTH / 2, 0, view.question, 48, look.ink, "center", wrap=WRAP)
    question, height = _block(question, 420, look)
    hint = Text(WIDTH / 2, 980, view.hint, 28, look.ink, "center")
    return [replace(question, y=460 - height), look.fit(hint, WRAP)]


def _points(scale: Scale) -> dict[int, Rectangle]:
    count = scale.most - scale.least + 1
    width = min(_WIDEST_POINT, _SCALE_WIDTH / count)
    left = (WIDTH - count * width) / 2
    return {
        scale.least + index: Rectangle(
            left + index * width, _SCALE_TOP, width, _SCALE_HEIGHT, WHITE
        )
        for index in range(count)
    }


def _boxes(scale: Scale) -> list[Drawable]:
    shapes: list[Drawable] = []
    for number, box in _points(scale).items():
        paper, pen = (BLACK, WHITE) if number == scale.chosen else (WHITE, BLACK)
        middle = box.x + box.width / 2, box.y + box.height / 2
        shapes += [
            Rectangle(box.x + 4, box.y - 2, box.width - 8, box.height + 4, pen),
            Rectangle(box.x + 6, box.y, box.width - 12, box.height, paper),
            Text(*middle, str(number), min(44, box.width / 2.6), pen, "center"),
        ]
    return shapes


def _track(scale: Scale, ink: Colour) -> list[Drawable]:
    """A line with numbers only at its ends, and at the point that is chosen."""
    places = {number: box.x + box.width / 2 for number, box in _points(scale).items()}
    left, y = places[scale.least], _SCALE_TOP + _SCALE_HEIGHT / 2
    shapes: list[Drawable] = [Rectangle(left, y - 3, places[scale.most] - left, 6, ink)]
    for number, away in ((scale.least, -22), (scale.most, 22)):
        x = places[number]
        shapes += [
            Rectangle(x - 3, y - 24, 6, 48, ink),
            Text(x + away, y, str(number), 32, ink, "left" if away > 0 else "right"),
        ]
    if scale.chosen is not None:
        x = places[scale.chosen]
        shapes += [Disc(x, y, 18, ink), Text(x, y - 56, str(scale.chosen), 32, ink, "center", True)]
    return shapes


def _scale(scale: Scale, look: Look) -> list[Drawable]:
    points, ink = _points(scale), look.ink
    shapes = _boxes(scale) if len(points) <= MOST_BOXES else _track(scale, ink)
    first, last = points[scale.least], points[scale.most]
    gaps = len(scale.labels) - 1
    apart = (last.x - first.x) / max(gaps, 1)
    wrap = min(300, 0.94 * apart)
    longest_ems = max((look.ems(w) for each in scale.labels for w in each.split()), default=1)
    size = min(30, max(18, wrap / max(longest_ems, 1)))
    for index, label in enumerate(scale.labels):
        x = first.x + first.width / 2 + index * apart if gaps else WIDTH / 2
        text = Text(x, first.y + first.height + 24, label, size, ink, "center", wrap=wrap)
        shapes.append(_block(text, 270, look)[0])
    return shapes


def _typed_line(line: TypedLine, look: Look) -> list[Drawable]:
    box = _LINE
    text = Text(WIDTH / 2, 0, f"{line.text}_", 44, BLACK, "center", wrap=box.width - 50)
    text, height = _block(text, box.height - 10, look)
    return [
        Rectangle(box.x - 2, box.y - 2, box.width + 4, box.height + 4, BLACK),
        box,
        replace(text, y=box.y + (box.height - height) / 2),
    ]
