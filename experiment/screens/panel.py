"""How the operator's screen looks."""

from collections.abc import Iterator

from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.screens.drawables import (
    BLACK,
    CARD,
    EYE_COLOURS,
    GOOD,
    MUTED,
    NIGHT,
    POOR,
    RED,
    RULE,
    WHITE,
    Colour,
    Disc,
    Drawable,
    Rectangle,
    Text,
    fitted,
)
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import (
    advice,
    entry_shapes,
    eye_shapes,
    key_shapes,
    page_shapes,
)
from gazelab.experiment.screens.views import (
    Guide,
    Head,
    Message,
    OperatorStatus,
    Page,
    Panel,
    Review,
    stimuli_in,
)
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.schema.words import ENGLISH

_MIRROR = Rectangle(30, 90, 1440, 810, CARD)
_LEFT, _RIGHT = 1524, 1866


def panel_shapes(panel: Panel, protocol: Protocol) -> list[Drawable]:
    """The operator's screen, laid out at 1920 x 1080."""
    page, settings = panel.page, protocol.screen
    width, height, grey = settings.width_px, settings.height_px, settings.background_grey
    look = Look.of(protocol)
    own, reviewing = look.for_operator, isinstance(page.view, Review)
    mirror = [
        Rectangle(0, 0, width, height, NIGHT if reviewing else (grey, grey, grey)),
        *page_shapes(Page(page.view), own if reviewing else look),
    ]
    title = panel.status.title
    if images := [", ".join(each.image) for each in stimuli_in(page.view)]:
        title += f": {'; '.join(images)}"
    if not isinstance(page.view, Message | Guide | Review):
        unit = max(width / _MIRROR.width, height / _MIRROR.height)
        for eye, gaze in zip(BOTH_EYES, panel.gaze_px, strict=True):
            if gaze and 0 <= gaze[0] <= width and 0 <= gaze[1] <= height:
                mirror += [
                    Disc(*gaze, 12 * unit, BLACK),
                    Disc(*gaze, 9 * unit, EYE_COLOURS[eye]),
                ]
    recording = ENGLISH(page.recording) if page.recording else "Not recording"
    worded = [
        own.fit(Text(30, 46, title[:120], 36, WHITE, bold=True), _MIRROR.width),
        *key_shapes(page.keys, 960, 1034, 1860, own),
        *(entry_shapes(page.entry, 30, 918, 1440, own) if page.entry else ()),
    ]
    return [
        *own.in_font(worded),
        Disc(_LEFT + 10, 46, 10, RED if page.recording else RULE),
        Text(_LEFT + 32, 46, recording, 25, WHITE if page.recording else MUTED),
        *own.in_font(_sidebar(panel, protocol, own)),
        *fitted(mirror, (width, height), _MIRROR),
    ]


def _sidebar(panel: Panel, protocol: Protocol, look: Look) -> list[Drawable]:
    head, status, room = panel.head or Head(), panel.status, _RIGHT - _LEFT
    phrase, placed = advice(head, protocol.screen.distance_mm)
    words, colour = ENGLISH(phrase), GOOD if placed else POOR
    lost = "lost"
    if panel.head is None:
        words, lost, colour = "Tracker not running", "–", MUTED
    drift_deg = status.drift_deg
    drifted = drift_deg is not None and drift_deg > protocol.calibration.max_drift_deg
    distance = f"{head.distance_mm / 10:.0f} cm" if head.distance_mm else "–"
    rows = [
        (f"{eye.capitalize()} eye", "tracked" if gaze else lost, EYE_COLOURS[eye] if gaze else POOR)
        for eye, gaze in zip(BOTH_EYES, panel.gaze_px, strict=True)
    ]
    rows += [
        ("Distance", distance, WHITE),
        ("Drift", "–" if drift_deg is None else f"{drift_deg:.1f}°", POOR if drifted else WHITE),
        *_responses(status),
    ]
    progress = f"{status.trial} of {status.trials}" if status.trials else "–"
    shapes: list[Drawable] = [
        Rectangle(1500, 90, 390, 810, CARD),
        Text(_LEFT, 134, "Trial", 26, MUTED),
        Text(_RIGHT, 134, progress, 32, WHITE, "right", bold=True),
        Rectangle(_LEFT, 170, room, 10, NIGHT),
        Rectangle(_LEFT, 170, room * status.trial / max(status.trials, 1), 10, GOOD),
        Text(_LEFT, 204, f"Step {status.step}" * bool(status.step), 22, MUTED),
        *_playback(status),
        *eye_shapes(head, Rectangle(_LEFT, 228, room, 200, NIGHT), 13, colour),
        Text(_LEFT + room / 2, 460, words, 28, colour, "center", bold=True),
    ]
    for index, (name, value, ink) in enumerate(rows):
        y = 516 + 46 * index
        text = Text(_RIGHT, y, value, 26, MUTED if value == "–" else ink, "right")
        shapes += [
            Rectangle(_LEFT, y - 24, room, 2, RULE),
            Text(_LEFT, y, name, 24, MUTED),
            look.fit(text, room - 24 * look.ems(name) - 16),
        ]
    if notice := status.notice or ("Drift is past its limit." if drifted else ""):
        shapes.append(Text(_LEFT, 780, notice[:90], 22, POOR, wrap=room))
    return shapes


def _playback(status: OperatorStatus) -> Iterator[Text]:
    if played := status.playback:
        words = f"Frames: {played.dropped} dropped, {played.delayed} late"
        yield Text(_LEFT, 876, words, 22, POOR if played.faulty_percent else MUTED)


def _responses(status: OperatorStatus) -> Iterator[tuple[str, str, Colour]]:
    if status.response:
        shown = status.response if len(status.response) < 24 else f"…{status.response[-22:]}"
        yield "Response", shown, {True: GOOD, False: POOR, None: WHITE}[status.correct]
    if status.scored:
        yield "Correct", f"{status.right} of {status.scored}", WHITE
