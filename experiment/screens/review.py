"""The picture and the table of a calibration attempt.

With one screen it is on the study's background, so that the pupils stay as they are. No colour
shows on every grey, so words are in the page's ink and each colour has an edge or a ground.
"""

from itertools import accumulate
from textwrap import shorten

from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES, Quality, figure
from gazelab.experiment.quality.calibration_result import mean_quality
from gazelab.experiment.screens.drawables import (
    BLACK,
    EYE_COLOURS,
    GOOD,
    POOR,
    WHITE,
    Colour,
    Disc,
    Drawable,
    Rectangle,
    Text,
    fitted,
)
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.views import Review

_MAP = Rectangle(60, 210, 1080, 608, BLACK)
_COLUMNS_X = (1500, 1630, 1745, 1860)


def review_shapes(review: Review, look: Look) -> list[Drawable]:
    attempt, eyes, words, ink = review.attempt, review.eyes, look.words, look.ink
    concerns = attempt.concerns(eyes, review.limits, words)
    verdict = "review_failed" if attempt.failed else "review_poor" if concerns else "review_good"
    used = words("both_eyes" if len(eyes) == 2 else f"{eyes[0]}_only")
    which = words("attempt", number=attempt.number, total=review.attempts, eyes=used)
    why = shorten("; ".join(concerns), 240, placeholder=" …") or words("within_limits")
    return [
        *_spot(78, 80, 16, POOR if concerns else GOOD),
        look.fit(Text(112, 80, words(verdict), 50, ink, bold=True), 1050),
        look.fit(Text(1860, 88, which, 28, ink, "right"), 660),
        Text(60, 124, _capitalised(why), 26, ink, wrap=1800),
        *fitted(_map(review, look), (look.screen.width_px, look.screen.height_px), _MAP),
        *_legend(review, look),
        *_table(review, look),
    ]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _spot(x: float, y: float, radius: float, colour: Colour) -> list[Drawable]:
    return [Disc(x, y, radius + 2, BLACK), Disc(x, y, radius, colour)]


def _square(x: float, y: float, half: float, colour: Colour) -> list[Drawable]:
    """Around (x, y), with an edge."""
    layers = (1.2 * half, BLACK), (half, colour)
    return [Rectangle(x - each, y - each, 2 * each, 2 * each, fill) for each, fill in layers]


def _map(review: Review, look: Look) -> list[Drawable]:
    screen, ink = look.screen.geometry, look.ink
    width, height = screen.width_px, screen.height_px
    unit = max(width / _MAP.width, height / _MAP.height)
    shapes: list[Drawable] = [
        *(Rectangle(0, y, width, 2 * unit, ink) for y in (0, height - 2 * unit)),
        *(Rectangle(x, 0, 2 * unit, height, ink) for x in (0, width - 2 * unit)),
    ]
    for number, (x, y) in enumerate(review.limits.points if review.calibrated else (), 1):
        colour = POOR if number in review.attempt.missed else WHITE
        shapes += [
            *_square(x * width, y * height, 16 * unit, colour),
            Text(x * width, y * height, str(number), 22 * unit, BLACK, "center", bold=True),
        ]
    radius = review.limits.max_accuracy_deg * screen.px_per_deg
    samples = []
    for each in review.attempt.measurements:
        x, y = each.target_px
        if each.eye == BOTH_EYES[0]:
            mark = look.words("validation_mark", number=each.point)
            shapes += [
                Disc(x, y, radius, ink, stroke=1.5 * unit),
                Text(x, y - radius - 18 * unit, mark, 22 * unit, ink, "center"),
            ]
        if each.eye in review.eyes:
            on_screen = ((x, y) for x, y in each.scatter_px if 0 <= x <= width and 0 <= y <= height)
            samples += [(x, y, EYE_COLOURS[each.eye]) for x, y in on_screen]
    shapes += [Disc(x, y, 4.5 * unit, BLACK) for x, y, _ in samples if ink == BLACK]
    return shapes + [Disc(x, y, 3 * unit, colour) for x, y, colour in samples]


def _legend(review: Review, look: Look) -> list[Drawable]:
    words, limit_deg = look.words, f"{review.limits.max_accuracy_deg:g}"
    labels = [words("left_eye"), words("right_eye"), words("validation_point", limit_deg=limit_deg)]
    labels += [words("calibration_point")] * review.calibrated
    size = min(23, 1800 / sum(look.ems(label) + 3 for label in labels))
    xs = [*accumulate(((look.ems(label) + 2.6) * size for label in labels), initial=72.0)]
    return [
        *_spot(xs[0], 852, 7, EYE_COLOURS["left"]),
        *_spot(xs[1], 852, 7, EYE_COLOURS["right"]),
        Disc(xs[2], 852, 11, look.ink, stroke=1.5),
        *(_square(xs[3], 852, 10, WHITE) if review.calibrated else ()),
        *(
            Text(x + 22, 852, _capitalised(label), size, look.ink)
            for x, label in zip(xs, labels, strict=False)
        ),
    ]


def _table(review: Review, look: Look) -> list[Drawable]:
    """An eye that is not used is left out. A value past its limit has a red ground."""
    measurements = [each for each in review.attempt.measurements if each.eye in review.eyes]
    if not measurements:
        return []
    limits, words, ink = review.limits, look.words, look.ink
    worst = sorted(measurements, key=lambda each: -(each.quality.accuracy_deg or 180))[:26]
    rows = [
        (words("validation_mark", number=each.point), each.eye, each.quality)
        for each in measurements
        if each in worst
    ]
    means = [(words("mean"), eye, mean_quality(measurements, [eye])) for eye in review.eyes]
    step = min(50, 600 / (len(rows) + 4))
    size = min(26, 0.8 * step)
    y = _MAP.y + step / 2
    shapes: list[Drawable] = [
        look.fit(Text(x, y, _capitalised(words(measure)), 23, ink, "right"), room)
        for x, measure, room in zip(_COLUMNS_X, Quality._fields, (220, 116, 104, 104), strict=True)
    ]
    for index, (name, eye, quality) in enumerate(rows + means):
        y += step
        if index in (0, len(rows)):
            shapes.append(Rectangle(1190, y - step / 2, 670, 2, ink))
        bold, past = index >= len(rows), quality.past(limits)
        shapes += [
            look.fit(Text(1190, y, name, size, ink, bold=bold), 86),
            *_spot(1292, y, 5, EYE_COLOURS[eye]),
            look.fit(Text(1306, y, words(eye), size, ink, bold=bold), 90),
        ]
        for x, (measure, value) in zip(_COLUMNS_X, quality._asdict().items(), strict=True):
            if measure in past:
                shapes.append(Rectangle(x - 98, y - 0.42 * step, 104, 0.84 * step, POOR))
            colour = BLACK if measure in past else ink
            shapes.append(Text(x, y, figure(measure, value), size, colour, "right", bold))
    shapes.append(look.fit(Text(1190, y + step, words("limit"), size, ink), 200))
    for x, measure in zip(_COLUMNS_X, Quality._fields, strict=True):
        limit = figure(measure, getattr(limits, f"max_{measure}"))
        shapes.append(Text(x, y + step, limit, size, ink, "right"))
    return shapes
