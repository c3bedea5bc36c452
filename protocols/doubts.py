"""What a protocol may mean as it stands, but more often says by mistake."""

from collections.abc import Iterator

from gazelab.geometry import Screen
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.schema.protocol import Protocol

_LIKE_MILLISECONDS = 100
_MOST_STRETCH = 0.05


def task_notes(protocol: Protocol) -> Iterator[str]:
    done = {name for group in protocol.groups.values() for name in group.task_names}
    yield from (f"No group does the task {name}." for name in protocol.tasks if name not in done)
    long = {
        (trial.task, step.kind): duration_s
        for trial in all_planned_trials(protocol)
        for step in trial.steps
        if (duration_s := step.ending.duration_s or 0) >= _LIKE_MILLISECONDS
    }
    for (task, kind), duration_s in long.items():
        yield (
            f"In {task}, a {kind} step can last {duration_s:g} seconds. If you meant milliseconds, "
            f"write {duration_s / 1000:g}."
        )


def screen_notes(screen: Screen) -> Iterator[str]:
    square_mm = screen.width_mm * screen.height_px / screen.width_px
    if abs(screen.height_mm / square_mm - 1) > _MOST_STRETCH:
        yield (
            f"{screen.width_px}x{screen.height_px} square pixels that are {screen.width_mm:g} mm "
            f"wide would be {square_mm:.0f} mm high, and not {screen.height_mm:g}. Every angle "
            "depends on this, so measure the picture again, unless it really is stretched."
        )
