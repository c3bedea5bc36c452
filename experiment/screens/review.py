"""The picture and the table of a calibration attempt."""

from textwrap import shorten

from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES, LABELS, Quality, figure
from gazelab.experiment.quality.calibration_result import mean_quality
from gazelab.experiment.screens.drawables import (
    CARD,
    EYE_COLOURS,
    GOOD,
    MUTED,
    POOR,
    RULE,
    WHITE,
    Disc,
    Drawable,
    Rectangle,
    Text,
    fitted,
)
from gazelab.experiment.screens.views import Review
from gazelab.geometry import Screen

_MAP = Rectangle(60, 210, 1080, 608, CARD)
_COLUMNS_X = (1480, 1620, 1745, 1860)


def review_shapes(review: Review, screen: Screen) -> list[Drawable]:
    attempt, eyes = review.attempt, review.eyes
    concerns = attempt.concerns(eyes, review.limits)
    verdict = "Failed" if attempt.failed else "Past the limits" if concerns else "Good"
    colour = POOR if concerns else GOOD
    used = "both eyes" if len(eyes) == 2 else f"{eyes[0]} eye only"
    which = f"Attempt {attempt.number} of {review.attempts}, {used}"
    why = (
        shorten("; ".join(concerns), 240, placeholder=" and more")
        or "every mean is within the protocol's limits"
    )
    return [
        Disc(78, 80, 16, colour),
        Text(112, 80, f"Calibration: {verdict.lower()}", 50, WHITE, bold=True),
        Text(1860, 88, which, 28, MUTED, "right"),
        Text(60, 128, f"{why[0].upper()}{why[1:]}.", 26, colour, wrap=1800),
        *fitted(_map(review, screen), (screen.width_px, screen.height_px), _MAP),
        *_legend(review),
        *_table(review),
    ]


def _map(review: Review, screen: Screen) -> list[Drawable]:
    width, height = screen.width_px, screen.height_px
    unit = max(width / _MAP.width, height / _MAP.height)
    shapes: list[Drawable] = [Rectangle(0, 0, width, height, CARD)]
    for number, (x, y) in enumerate(review.limits.points if review.calibrated else (), 1):
        colour = POOR if number in review.attempt.missed else MUTED
        shapes += [
            Rectangle(x * width - 16 * unit, y * height - 16 * unit, 32 * unit, 32 * unit, RULE),
            Text(x * width, y * height, str(number), 22 * unit, colour, "center", bold=True),
        ]
    radius = review.limits.max_accuracy_deg * screen.px_per_deg
    for each in review.attempt.measurements:
        x, y = each.target_px
        if each.eye == BOTH_EYES[0]:
            shapes += [
                Disc(x, y, radius, WHITE, stroke=1.5 * unit),
                Text(x, y - radius - 18 * unit, f"V{each.point}", 22 * unit, WHITE, "center"),
            ]
        if each.eye in review.eyes:
            shapes += [
                Disc(x, y, 3 * unit, EYE_COLOURS[each.eye])
                for x, y in each.scatter_px
                if 0 <= x <= width and 0 <= y <= height
            ]
    return shapes


def _legend(review: Review) -> list[Drawable]:
    ring = f"Validation point, {review.limits.max_accuracy_deg:g}° around it"
    square = Rectangle(810, 841, 22, 22, RULE), Text(844, 852, "Calibration point", 23, MUTED)
    return [
        Disc(70, 852, 7, EYE_COLOURS["left"]),
        Text(88, 852, "Left eye", 23, MUTED),
        Disc(220, 852, 7, EYE_COLOURS["right"]),
        Text(238, 852, "Right eye", 23, MUTED),
        Disc(388, 852, 11, WHITE, stroke=1.5),
        Text(410, 852, ring, 23, MUTED),
        *(square if review.calibrated else ()),
    ]


def _table(review: Review) -> list[Drawable]:
    measurements, limits = review.attempt.measurements, review.limits
    if not measurements:
        return []
    worst = sorted(measurements, key=lambda each: -(each.quality.accuracy_deg or 180))[:26]
    rows = [(f"V{m.point}", m.eye, m.quality) for m in measurements if m in worst]
    means = [("Mean", eye, mean_quality(measurements, [eye])) for eye in BOTH_EYES]
    step = min(50, 600 / (len(rows) + 4))
    size = min(26, 0.8 * step)
    y = _MAP.y + step / 2
    shapes: list[Drawable] = [
        Text(x, y, label if label.isupper() else label.capitalize(), 23, MUTED, "right")
        for x, label in zip(_COLUMNS_X, LABELS.values(), strict=True)
    ]
    for index, (name, eye, quality) in enumerate(rows + means):
        y += step
        if index in (0, len(rows)):
            shapes.append(Rectangle(1190, y - step / 2, 670, 2, RULE))
        used, bold, past = eye in review.eyes, name == "Mean", quality.past(limits)
        shapes += [
            Text(1190, y, name, size, WHITE if used else RULE, bold=bold),
            Text(1285, y, eye, size, EYE_COLOURS[eye] if used else RULE, bold=bold),
        ]
        for x, (measure, value) in zip(_COLUMNS_X, quality._asdict().items(), strict=True):
            colour = RULE if not used else POOR if measure in past else WHITE
            shapes.append(Text(x, y, figure(measure, value), size, colour, "right", bold))
    shapes.append(Text(1190, y + step, "Limit", size, MUTED))
    for x, measure in zip(_COLUMNS_X, Quality._fields, strict=True):
        limit = figure(measure, getattr(limits, f"max_{measure}"))
        shapes.append(Text(x, y + step, limit, size, MUTED, "right"))
    return shapes
