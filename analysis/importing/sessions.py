"""Writing one participant's recordings as an ordinary session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.importing.matching import cell_of
from gazelab.analysis.origins import origins
from gazelab.analysis.readers.recording import Recording, Showing
from gazelab.analysis.readers.sessions import runs_of
from gazelab.errors import GazelabError
from gazelab.session.columns import write_columns
from gazelab.session.events import EVENTS_FILE, event_line
from gazelab.session.folder import Session, new_session
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE
from gazelab.session.info import SessionInfo
from gazelab.study import Study


@dataclass(frozen=True)
class Plan:
    """A session to write. Every showing has its scene, modality, task and rectangle."""

    participant: str
    group: str
    runs: Sequence[Recording]
    earlier: Session | None
    """The imported session that this one takes the place of."""


def fingerprints(session: Session) -> list[str]:
    return [str(run["fingerprint"]) for run in origins(session)]


def earlier_runs(session: Session) -> list[Recording]:
    """An imported session's runs, as the recordings that they were made from."""
    return [
        replace(
            run,
            format=origin["format"],
            fingerprint=origin["fingerprint"],
            screen=replace(run.screen, distance_mm=origin["distance_mm"]),
        )
        for run, origin in zip(runs_of(session).values(), origins(session), strict=False)
    ]


def check_one_session(who: str, runs: Sequence[Recording]) -> None:
    """Raise unless the recordings are alike enough to be one session, and none repeats another."""
    first = runs[0]
    for run in runs[1:]:
        a, b = first.screen, run.screen
        sizes = [(s.width_px, s.height_px, s.width_mm, s.height_mm) for s in (a, b)]
        for differs, what in (
            (not np.allclose(sizes[0], sizes[1], rtol=0.01), "another screen"),
            (run.has_samples != first.has_samples, "samples in one and fixations in the other"),
            (run.source != first.source, f"{first.source} gaze and {run.source} gaze"),
        ):
            if differs:
                raise GazelabError(
                    f"{first.where} and {run.where} both hold {who}, but with {what}. Import one "
                    "under another id with --participant, or start over with --replace."
                )
    seen: dict[object, list[tuple[Recording, Showing]]] = defaultdict(list)
    for run in runs:
        for showing in run.showings:
            for other, theirs in seen[cell_of(showing)]:
                if other is not run and _same_gaze(run, showing, other, theirs):
                    raise GazelabError(
                        f"{run.where} and {other.where} hold the same viewing of {showing.media}, "
                        "so they are two exports of one recording. Import only one of them; "
                        f"--replace drops what was imported for {who} before."
                    )
            seen[cell_of(showing)].append((run, showing))


def _same_gaze(one: Recording, mine: Showing, other: Recording, theirs: Showing) -> bool:
    if abs(mine.onset_us - theirs.onset_us) > 20_000:
        return False
    end_us = min(mine.offset_us, theirs.offset_us)
    places = []
    for run, showing in ((one, mine), (other, theirs)):
        rows = run.rows_of(replace(showing, offset_us=end_us))
        for names, size_px in _axes(run):
            values = np.concatenate([run.columns[name][rows] for name in names])
            known = values[np.isfinite(values)] / (1 if run.has_samples else size_px)
            places.append(np.percentile(known, (25, 50, 75)) if len(known) else np.full(3, np.nan))
    return bool(np.allclose(places[:2], places[2:], rtol=0, atol=0.01))


def _axes(run: Recording) -> Iterator[tuple[list[str], int]]:
    """The columns of each axis, and the screen's size along it."""
    for axis, size_px in (("x", run.screen.width_px), ("y", run.screen.height_px)):
        yield [n for n in run.columns if n.endswith((f"{axis}_norm", f"{axis}_px"))], size_px


def on_screen(run: Recording, shapes: Sequence[tuple[int, int]]) -> Recording:
    """A recording in image pixels, moved to where each showing's image of that shape lay."""
    columns = dict(run.columns)
    for axis, (names, size_px) in enumerate(_axes(run)):
        unit_px = size_px if run.has_samples else 1
        for name in names:
            columns[name] = np.full(len(run.time_us), np.nan)
            for showing, shape in zip(run.showings, shapes, strict=True):
                assert showing.rect
                rows = run.rows_of(showing)
                centred_px = run.columns[name][rows] * unit_px - 0.5
                moved_px = showing.rect.to_screen_px(centred_px, centred_px, shape)[axis]
                columns[name][rows] = moved_px / unit_px
    return replace(run, columns=columns, in_image_px=False)


def write_session(study: Study, plan: Plan, parent: Path) -> SessionInfo:
    """Write the session's folder under `parent`."""
    runs, first = plan.runs, plan.runs[0]
    device = next((run.device for run in runs if run.device.display_area), first.device)
    if len({run.device.rate_hz for run in runs}) > 1:
        device = device.model_copy(update={"rate_hz": None})
    kept = plan.earlier.info if plan.earlier else first
    distance_mm = round(fmean(run.screen.distance_mm for run in runs), 6)
    info = SessionInfo(
        participant=plan.participant,
        group=plan.group,
        source=first.source,
        status="complete",
        screen=replace(first.screen, distance_mm=distance_mm),
        device=device,
        stimulus_hashes=study.stimulus_hashes(cell_of(s) for run in runs for s in run.showings),
        answers=kept.answers,
        excluded=kept.excluded,
        # No file name: it often holds the participant's, and would outlive a change of id.
        imported={
            "runs": [
                {
                    "format": r.format,
                    "fingerprint": r.fingerprint,
                    "distance_mm": r.screen.distance_mm,
                    "has_onsets": r.has_onsets,
                }
                for r in runs
            ]
        },
    )
    with new_session(parent, info, study.protocol_file) as folder:
        write_columns(folder / (GAZE_FILE if first.has_samples else FIXATIONS_FILE), _joined(runs))
        (folder / EVENTS_FILE).write_bytes("".join(_events(runs)).encode())
    return info


def _joined(runs: Sequence[Recording]) -> dict[str, NDArray[Any]]:
    lengths = [len(run.time_us) for run in runs]
    columns: dict[str, NDArray[Any]] = {"run": np.repeat(np.arange(1, len(runs) + 1), lengths)}
    for name in dict.fromkeys(name for run in runs for name in run.columns):
        if name.endswith("_us") and not all(name in run.columns for run in runs):
            continue
        absent = 1 if name.endswith("_valid") else np.nan  # Without a flag, the value decides.
        parts = (
            run.columns[name] if name in run.columns else np.full(length, absent)
            for run, length in zip(runs, lengths, strict=True)
        )
        columns[name] = np.concatenate(list(parts))
    return columns


def _events(runs: Sequence[Recording]) -> Iterator[str]:
    calibration: dict[str, Any] = {"eyes": None, "accuracy_deg": None}
    showings = ((number, s) for number, run in enumerate(runs, 1) for s in run.showings)
    for trial, (run, shown) in enumerate(showings, 1):
        assert shown.rect
        if (now := {"eyes": shown.eyes, "accuracy_deg": shown.accuracy_deg}) != calibration:
            calibration = now
            yield event_line(run, shown.onset_us, "calibration_accepted", **now)
        fields = {
            **cell_of(shown)._asdict(),
            "rect": asdict(shown.rect),
            "drift_deg": shown.drift_deg,
        }
        yield event_line(run, shown.onset_us, "onset", trial=trial, **fields)
        yield event_line(run, shown.offset_us, "offset", trial=trial, interrupted=shown.interrupted)
        if shown.response is not None:
            yield event_line(run, shown.offset_us, "response", trial=trial, count=shown.response)
