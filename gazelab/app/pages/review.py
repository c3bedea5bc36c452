"""The Review page: lists of trials, one trial's replay, and exclusions."""

import math
from base64 import b64encode
from contextlib import nullcontext
from dataclasses import asdict
from typing import Annotated, Any

from flask import Blueprint
from pydantic import BaseModel, Field

from gazelab.analysis.replay import replay_trial
from gazelab.app.served import asked, current_study
from gazelab.app.sessions import (
    figures_of,
    open_session,
    readable_sessions,
    reading_all,
    sound_sessions,
)
from gazelab.app.shell import render_page
from gazelab.geometry import Floats
from gazelab.session.calibrations import calibration_of
from gazelab.session.imported import has_onsets, screen_of
from gazelab.store.locks import in_use
from gazelab.study import participants
from gazelab.study.trial_list import list_trials, worst_first

blueprint = Blueprint("review", __name__)
_WORST = 300


class _Person(BaseModel):
    participant: str


class _Trials(_Person):
    with_loss: bool = False


class _Trial(_Person):
    trial: int
    part: int = 1


class _Exclusion(_Person):
    trial: int | None = None
    reason: Annotated[str, Field(max_length=1000)] | None
    """None undoes it."""
    was: str | None


@blueprint.get("/review")
def page() -> str:
    people = [session.info for session in readable_sessions(current_study())]
    return render_page("review.html", people=people)


@blueprint.get("/api/trials")
def trials() -> dict[str, Any]:
    """The loss takes all of a session's samples, so the page asks without it first."""
    study, wanted = current_study(), asked(_Trials)
    session = open_session(participants.find_session(study, wanted.participant))
    with reading_all() if wanted.with_loss else nullcontext():
        losses = figures_of(session).losses_percent if wanted.with_loss else ()
    return {"trials": list_trials(session, study.protocol.calibration, losses)}


@blueprint.get("/api/trials/worst")
def worst() -> dict[str, Any]:
    study = current_study()
    with reading_all():
        ranked = worst_first(sound_sessions(study), study.protocol.calibration, figures_of)
    return {"trials": ranked[:_WORST], "total": len(ranked)}


@blueprint.get("/api/trial")
def trial() -> dict[str, Any]:
    study, wanted = current_study(), asked(_Trial)
    session = open_session(participants.find_session(study, wanted.participant))
    replay = replay_trial(study, session, wanted.trial, wanted.part)
    info, shown, limits = session.info, replay.trial, study.protocol.calibration
    screen, calibration = screen_of(session, shown.run), calibration_of(session, shown)
    listed = next(row for row in list_trials(session, limits) if row.trial == shown.number)
    samples = {**replay.samples}
    if samples:  # Late in a long trial, 32 bits would not tell the samples' times apart.
        samples["time_s"] = samples["time_s"] - replay.span_s[0]
    facts = {
        **asdict(listed),
        "participant_excluded": info.excluded,
        "in_use": in_use(session.folder),
        "group": info.group,
        "source": info.source,
        "variables": dict(shown.variables),
        "has_onsets": has_onsets(session, shown.run),
        "screen": {**asdict(screen), "px_per_deg": screen.px_per_deg},
        "background_grey": session.protocol.screen.background_grey,
        "pupil_unit": info.device.pupil_unit,
        "eyes": shown.eyes,
        "limits": limits.model_dump(exclude={"points", "validation_points"}),
        "calibration": calibration and asdict(calibration),
        "timeline": asdict(replay.timeline),
        "figures": replay.figures and asdict(replay.figures),
        "part": wanted.part,
        "parts": replay.parts,
        "span_s": replay.span_s,
        "movements": replay.movements.to_dict("records"),
    }
    packed = {name: _packed(values) for name, values in samples.items()}
    return {**_without_nan(facts), "on_show": replay.on_show, "samples": packed}


def _packed(values: Floats) -> str:
    return b64encode(values.astype("<f4").tobytes()).decode()


def _without_nan(value: Any) -> Any:
    """JSON has none."""
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@blueprint.post("/api/exclusion")
def exclusion() -> dict[str, Any]:
    study, wanted = current_study(), asked(_Exclusion)
    numbers = () if wanted.trial is None else (wanted.trial,)
    if wanted.reason is None:
        info = participants.include(study, wanted.participant, trials=numbers, was=wanted.was)
    else:
        who, why = wanted.participant, wanted.reason
        info = participants.exclude(study, who, why, trials=numbers, was=wanted.was)
    return {"reason": info.excluded_trials.get(numbers[0]) if numbers else info.excluded}
