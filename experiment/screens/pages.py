"""How each page looks on the participant's screen."""

import math
from dataclasses import replace
from functools import lru_cache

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
    Picture,
    Rectangle,
    Text,
    fitted,
)
from gazelab.experiment.screens.lettering import ems
from gazelab.experiment.screens.review import review_shapes
from gazelab.experiment.screens.typesetting import ROOM, WRAP, largest_fit, size_to_fit
from gazelab.experiment.screens.views import (
    Cross,
    Dot,
    Guide,
    Head,
    Keys,
    Message,
    Page,
    Review,
    Stimulus,
)
from gazelab.protocols.schema.procedure import ScreenSettings

DISTANCE_TOLERANCE_MM = 50


@lru_cache(maxsize=4)
def page_shapes(page: Page, settings: ScreenSettings) -> list[Drawable]:
    """A page, in the pixels of the participant's screen."""
    screen, view, grey = settings.geometry, page.view, settings.background_grey
    whole = Rectangle(0, 0, screen.width_px, screen.height_px, NIGHT)
    ink = BLACK if grey >= 110 and not isinstance(view, Review) else WHITE
    direct: list[Drawable] = []
    laid_out: list[Drawable] = []
    match view:
        case Stimulus(path=path, rect=rect):
            direct = [Picture(rect.left_px, rect.top_px, rect.width_px, rect.height_px, path)]
        case Cross():
            x, y = screen.width_px / 2, screen.height_px / 2
            arm, half = round(0.4 * screen.px_per_deg), max(1, round(0.04 * screen.px_per_deg))
            direct = [
                Rectangle(x - arm, y - half, 2 * arm, 2 * half, ink),
                Rectangle(x - half, y - arm, 2 * half, 2 * arm, ink),
            ]
        case Dot():
            direct = _dot(view, screen.px_per_deg)
        case Message():
            laid_out = _message(view, ink, room=ROOM - 160 if page.entry else ROOM)
        case Guide():
            laid_out = _guide(view, ink)
        case Review():
            direct, laid_out = [whole], review_shapes(view, screen)
    if page.entry:
        laid_out += entry_shapes(page.entry, 360, 890 if isinstance(view, Review) else 780, 1200)
    laid_out += key_shapes(page.keys, WIDTH / 2, 1005, WIDTH - 80, ink)
    if page.recording:
        laid_out += [Disc(1880, 32, 7, RED), Text(1862, 32, page.recording, 22, ink, "right")]
    return direct + fitted(laid_out, (WIDTH, HEIGHT), whole)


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


def _message(message: Message, ink: Colour, room: float) -> list[Drawable]:
    if not message.body.strip():
        title_size = size_to_fit(message.title, 44, 1700)
        return [Text(WIDTH / 2, HEIGHT / 2, message.title, title_size, ink, "center")]
    text, size, height = largest_fit(message.body.strip(), room)
    top = max(190, 520 - height / 2)
    title_size = size_to_fit(message.title, 56, 1700, bold=True)
    body = Text(WIDTH / 2, top, text, size, ink, "center", wrap=WRAP)
    return [
        Text(WIDTH / 2, top - 90, message.title, title_size, ink, "center", bold=True),
        body if height < 360 else replace(body, x=(WIDTH - WRAP) / 2, align="left"),
    ]


def advice(head: Head, wanted_mm: float) -> tuple[str, bool]:
    """What the participant should do to be well placed, and whether they are."""
    eyes = [eye for eye in (head.left, head.right) if eye]
    if not eyes:
        return "No eyes seen", False
    if head.distance_mm and abs(head.distance_mm - wanted_mm) > DISTANCE_TOLERANCE_MM:
        return "Move closer" if head.distance_mm > wanted_mm else "Move back", False
    if len(eyes) == 1:
        return "Only one eye seen", False
    x, y = (sum(axis) / 2 - 0.5 for axis in zip(*eyes, strict=True))
    if abs(x) > 0.15:
        return "Move left" if x > 0 else "Move right", False
    if abs(y) > 0.2:
        return "Sit higher" if y > 0 else "Sit lower", False
    return "Well placed", True


def eye_shapes(head: Head, box: Rectangle, radius: float, colour: Colour) -> list[Drawable]:
    """The eyes in a box that stands for the tracker's view, with a ring where they belong."""
    middle = box.x + box.width / 2, box.y + box.height / 2
    shapes: list[Drawable] = [box, Disc(*middle, 0.36 * box.height, colour, stroke=radius / 7)]
    for eye in filter(None, (head.left, head.right)):
        x, y = (min(max(share, 0.06), 0.94) for share in eye)
        x, y = box.x + x * box.width, box.y + y * box.height
        shapes += [Disc(x, y, radius, WHITE), Disc(x, y, 0.42 * radius, BLACK)]
    return shapes


def _guide(guide: Guide, ink: Colour) -> list[Drawable]:
    head = guide.head
    words, placed = advice(head, guide.wanted_mm)
    colour = GOOD if placed else POOR
    band = 600 * DISTANCE_TOLERANCE_MM / 400
    shapes = [
        Text(WIDTH / 2, 110, "Sit comfortably", 56, ink, "center", bold=True),
        Text(WIDTH / 2, 180, "Bring both eyes into the ring, then keep still.", 34, ink, "center"),
        Rectangle(580, 240, 760, 680, CARD),
        *eye_shapes(head, Rectangle(600, 260, 720, 450, NIGHT), 28, colour),
        Text(WIDTH / 2, 760, words, 38, colour, "center", bold=True),
    ]
    if head.distance_mm:
        x = WIDTH / 2 + 300 * min(max((head.distance_mm - guide.wanted_mm) / 200, -1), 1)
        distance = f"{head.distance_mm / 10:.0f} cm away; aim for {guide.wanted_mm / 10:.0f} cm"
        shapes += [
            Rectangle(660, 818, 600, 10, NIGHT),
            Rectangle(WIDTH / 2 - band, 818, 2 * band, 10, GOOD),
            Disc(x, 823, 13, WHITE),
            Text(WIDTH / 2, 875, distance, 28, WHITE, "center"),
        ]
    return shapes


def entry_shapes(entry: tuple[str, str], x: float, y: float, width: float) -> list[Drawable]:
    label, text = entry
    line = f"{label}:  {text}_"
    size = size_to_fit(line, 34, width - 48)
    return [Rectangle(x, y, width, 68, WHITE), Text(x + 24, y + 34, line, size, BLACK)]


def key_shapes(keys: Keys, centre_x: float, y: float, room: float, ink: Colour) -> list[Drawable]:
    """A row of key caps with their meanings, as large as the room allows."""
    caps = [("Esc" if key == "escape" else key.capitalize(), meaning) for key, meaning in keys]
    widths = [(0.9 * ems(cap, True) + 0.9, ems(meaning) + 1.6) for cap, meaning in caps]
    total = sum(map(sum, widths)) or 1
    size = min(28, room / total)
    x = centre_x - (total - 1.2) * size / 2
    shapes: list[Drawable] = []
    for (cap, meaning), (cap_em, meaning_em) in zip(caps, widths, strict=True):
        width = cap_em * size
        shapes += [
            Rectangle(x, y - 0.8 * size, width, 1.6 * size, WHITE),
            Text(x + width / 2, y, cap, 0.9 * size, BLACK, "center", bold=True),
            Text(x + width + 0.45 * size, y, meaning, size, ink),
        ]
        x += width + meaning_em * size
    return shapes
