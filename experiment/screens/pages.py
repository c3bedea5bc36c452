"""How each page looks on the participant's screen."""

import math
from dataclasses import replace
from functools import lru_cache

from gazelab.experiment.screens.direction import runs_right_to_left
from gazelab.experiment.screens.drawables import (
    BLACK,
    CARD,
    GOOD,
    HEIGHT,
    NIGHT,
    POOR,
    RED,
    WHITE,
    WIDTH,
    Colour,
    Disc,
    Drawable,
    Rectangle,
    Text,
    fitted,
)
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.review import review_shapes
from gazelab.experiment.screens.step_screens import step_shapes
from gazelab.experiment.screens.typesetting import ROOM, WRAP, largest_fit
from gazelab.experiment.screens.views import (
    Cross,
    Dot,
    Guide,
    Head,
    Images,
    Keys,
    Message,
    Page,
    Review,
    Scale,
    Stimulus,
    TypedLine,
    Wording,
)
from gazelab.protocols.schema.procedure import ScreenSettings

DISTANCE_TOLERANCE_MM = 50


@lru_cache(maxsize=4)
def page_shapes(page: Page, look: Look) -> list[Drawable]:
    """A page, in the pixels of the participant's screen."""
    screen, view, ink = look.screen.geometry, page.view, look.ink
    whole = Rectangle(0, 0, screen.width_px, screen.height_px, NIGHT)
    direct: list[Drawable] = []
    laid_out: list[Drawable] = []
    match view:
        case Cross() | Stimulus() | Images() | Wording() | Scale() | TypedLine():
            direct = step_shapes(view, look)
        case Dot():
            direct = _dot(view, screen.px_per_deg)
        case Message():
            laid_out = _message(view, look, room=ROOM - 160 if page.entry else ROOM)
        case Guide():
            laid_out = _guide(view, look)
        case Review():
            laid_out = review_shapes(view, look)
    if page.entry:
        y = 890 if isinstance(view, Review) else 780
        laid_out += entry_shapes(page.entry, 360, y, 1200, look)
    laid_out += key_shapes(page.keys, WIDTH / 2, 1005, WIDTH - 80, look)
    if page.recording:
        notice = Text(1862, 32, look.words(page.recording), 22, ink, "right")
        laid_out += [Disc(1880, 32, 7, RED), look.fit(notice, 1800)]
    return look.in_font(direct + fitted(laid_out, (WIDTH, HEIGHT), whole))


def number_shapes(
    number: int, size_px: tuple[int, int], settings: ScreenSettings
) -> list[Drawable]:
    """A screen's number, and what the protocol takes that screen for."""
    roles = {settings.number: "The participant's", settings.operator_number: "The operator's"}
    role = f"{roles.get(number, 'An unused')} screen, {size_px[0]} x {size_px[1]} pixels"
    shapes = [
        Text(WIDTH / 2, 460, str(number), 480, WHITE, "center", bold=True),
        Text(WIDTH / 2, 800, role, 56, WHITE, "center"),
    ]
    return fitted(shapes, (WIDTH, HEIGHT), Rectangle(0, 0, *size_px, NIGHT))


def _dot(dot: Dot, px_per_deg: float) -> list[Drawable]:
    x, y = dot.x_px, dot.y_px
    if dot.burst:
        away, radius = (0.2 + 1.1 * dot.burst) * px_per_deg, 0.13 * (1 - dot.burst) * px_per_deg
        turns = (spark * math.tau / 8 for spark in range(8))
        return [Disc(x + away * math.cos(t), y + away * math.sin(t), radius, WHITE) for t in turns]
    radius = (0.22 + 0.6 * dot.size**2) * px_per_deg
    return [
        Disc(x, y, radius + 2, BLACK),
        Disc(x, y, radius, WHITE),
        Disc(x, y, 0.07 * px_per_deg, BLACK),
    ]


def _message(message: Message, look: Look, room: float) -> list[Drawable]:
    ink, body = look.ink, message.body.strip()
    if not body:
        return [look.fit(Text(WIDTH / 2, HEIGHT / 2, message.title, 44, ink, "center"), 1700)]
    text, size, height = largest_fit(body, room, look.typeface)
    top = max(190, 520 - height / 2)
    title = Text(WIDTH / 2, top - 90, message.title, 56, ink, "center", bold=True)
    block = Text(WIDTH / 2, top, text, size, ink, "center", wrap=WRAP)
    if height >= 360 and runs_right_to_left(body, look.typeface.right_to_left):
        block = replace(block, x=(WIDTH + WRAP) / 2, align="right")
    elif height >= 360:
        block = replace(block, x=(WIDTH - WRAP) / 2, align="left")
    return [look.fit(title, 1700), block]


def advice(head: Head, wanted_mm: float) -> tuple[str, bool]:
    """The phrase that helps the participant to be well placed, and whether they are."""
    eyes = [eye for eye in (head.left, head.right) if eye]
    if not eyes:
        return "no_eyes", False
    if head.distance_mm and abs(head.distance_mm - wanted_mm) > DISTANCE_TOLERANCE_MM:
        return "move_closer" if head.distance_mm > wanted_mm else "move_back", False
    if len(eyes) == 1:
        return "one_eye", False
    x, y = (sum(axis) / 2 - 0.5 for axis in zip(*eyes, strict=True))
    if abs(x) > 0.15:
        return "move_left" if x > 0 else "move_right", False
    if abs(y) > 0.2:
        return "sit_higher" if y > 0 else "sit_lower", False
    return "well_placed", True


def eye_shapes(head: Head, box: Rectangle, radius: float, colour: Colour) -> list[Drawable]:
    """The eyes in a box that stands for the tracker's view, with a ring where they belong."""
    middle = box.x + box.width / 2, box.y + box.height / 2
    shapes: list[Drawable] = [box, Disc(*middle, 0.36 * box.height, colour, stroke=radius / 7)]
    for eye in filter(None, (head.left, head.right)):
        x, y = (min(max(share, 0.06), 0.94) for share in eye)
        x, y = box.x + x * box.width, box.y + y * box.height
        shapes += [Disc(x, y, radius, WHITE), Disc(x, y, 0.42 * radius, BLACK)]
    return shapes


def _guide(guide: Guide, look: Look) -> list[Drawable]:
    head, words, ink = guide.head, look.words, look.ink
    phrase, placed = advice(head, guide.wanted_mm)
    colour = GOOD if placed else POOR
    band = 600 * DISTANCE_TOLERANCE_MM / 400
    shapes = [
        look.fit(Text(WIDTH / 2, 110, words("guide_title"), 56, ink, "center", bold=True), 1700),
        look.fit(Text(WIDTH / 2, 184, words("guide"), 34, ink, "center"), 1700),
        Rectangle(580, 240, 760, 680, CARD),
        *eye_shapes(head, Rectangle(600, 260, 720, 450, NIGHT), 28, colour),
        look.fit(Text(WIDTH / 2, 760, words(phrase), 38, colour, "center", bold=True), 720),
    ]
    if head.distance_mm:
        x = WIDTH / 2 + 300 * min(max((head.distance_mm - guide.wanted_mm) / 200, -1), 1)
        now_cm, wanted_cm = round(head.distance_mm / 10), round(guide.wanted_mm / 10)
        distance = words("distance", now_cm=now_cm, wanted_cm=wanted_cm)
        shapes += [
            Rectangle(660, 818, 600, 10, NIGHT),
            Rectangle(WIDTH / 2 - band, 818, 2 * band, 10, GOOD),
            Disc(x, 823, 13, WHITE),
            look.fit(Text(WIDTH / 2, 875, distance, 28, WHITE, "center"), 720),
        ]
    return shapes


def _plate(x: float, y: float, width: float, height: float, look: Look) -> list[Drawable]:
    """White, with an edge that shows on a white background."""
    edge = Rectangle(x - 2, y - 2, width + 4, height + 4, look.ink)
    return [edge, Rectangle(x, y, width, height, WHITE)]


def entry_shapes(
    entry: tuple[str, str], x: float, y: float, width: float, look: Look
) -> list[Drawable]:
    label, typed = entry
    line = Text(x + 24, y + 34, look.words("entry", label=label, typed=f"{typed}_"), 34, BLACK)
    if runs_right_to_left(line.text, look.typeface.right_to_left):
        line = replace(line, x=x + width - 24, align="right")
    return [*_plate(x, y, width, 68, look), look.fit(line, width - 48)]


def key_shapes(keys: Keys, centre_x: float, y: float, room: float, look: Look) -> list[Drawable]:
    """A row of key caps with their meanings, in the order of reading and as large as fits."""
    caps = [(look.words.cap(key), meaning) for key, meaning in keys]
    widths = [(0.9 * look.ems(cap, True) + 0.9, look.ems(meaning) + 1.6) for cap, meaning in caps]
    total = sum(map(sum, widths)) or 1
    size = min(28, room / total)
    step = -size if look.typeface.right_to_left else size
    x = centre_x - (total - 1.2) * step / 2
    shapes: list[Drawable] = []
    for (cap, meaning), (cap_em, meaning_em) in zip(caps, widths, strict=True):
        end_x = x + cap_em * step
        shapes += [
            *_plate(min(x, end_x), y - 0.8 * size, cap_em * size, 1.6 * size, look),
            Text((x + end_x) / 2, y, cap, 0.9 * size, BLACK, "center", bold=True),
            Text(end_x + 0.45 * step, y, meaning, size, look.ink, "left" if step > 0 else "right"),
        ]
        x = end_x + meaning_em * step
    return shapes
