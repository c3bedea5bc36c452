"""The mistakes in a protocol's effects that can be found before anybody has taken part."""

from collections import Counter
from collections.abc import Iterator, Mapping

import pandas as pd

from gazelab.analysis.dataset.variables import RENAMED
from gazelab.analysis.effects.design import check_design, unlike_levels
from gazelab.analysis.effects.measurements import measurements
from gazelab.analysis.effects.planned import (
    needs_area,
    own_columns,
    planned_observations,
    stand_in,
)
from gazelab.analysis.effects.selection import has_value, not_a_column
from gazelab.analysis.observations import named_apart
from gazelab.errors import GazelabError, suggest
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.effects import AREA, Effect, plain_level
from gazelab.protocols.steps import CountStep, RatingStep, Step, TypedStep
from gazelab.protocols.upgrade import UPGRADES
from gazelab.protocols.yaml.document import Document
from gazelab.study import Study

_YES_OR_NO = "correct", "looked", "started_inside", "first_saccade_to_area", "included"
_WORDS = "tags", "reason", "gaze", "pupil_unit", "pupil_missing"
_USUAL_MEASURES = (
    "dwell_s",
    "dwell_percent",
    "looked",
    "first_fixation_s",
    "first_saccade_to_area",
    "visits",
    "area_fixations",
    "fixations",
    "rt_s",
    "correct",
    "response",
    "pupil_change",
)
Known = Mapping[str, list[str] | None]
"""Each column with its values, or None where it may have any."""


def effect_findings(study: Study) -> tuple[list[str], list[str]]:
    """The mistakes, and notes on the effects that this design is going to say little about."""
    planned, mistakes, notes = planned_observations(study), [], []
    known, document = (
        known_columns(study, planned),
        Document(study.protocol_file, upgrades=UPGRADES),
    )
    for name, typed in study.protocol.effects.items():
        effect = typed.spelled_as(known)
        line = document.line_of(("effects", name))
        place = f"{study.protocol_file.name}, {f'line {line}, ' * bool(line)}effects.{name}: "
        own = list(effect_mistakes(effect, known)) if len(planned) else []
        mistakes += [place + each for each in own]
        if len(planned) and not own:
            notes += [place + each for each in _design_notes(study, planned, effect)]
    return mistakes, notes


def known_columns(study: Study, planned: pd.DataFrame) -> Known:
    """Imported sessions bring variables and responses that the protocol does not plan."""
    values: dict[str, list[str]] = {name: ["yes", "no"] for name in _YES_OR_NO}
    for name in planned.columns.difference(["participant", "trial"]):
        values[name] = [str(each) for each in planned[name].dropna().unique() if each != ""]
    if "appeared_inside" in (fixed := own_columns(study)):
        values["appeared_inside"] = ["yes", "no"]
    recorded = [trial for session in study.sessions() for trial in session.main_trials]
    for name, value in dict.fromkeys(pair for t in recorded for pair in t.variables.items()):
        own = name in fixed and name not in planned
        values.setdefault(RENAMED * own + name, []).append(value)
    steps = (step for trial in all_planned_trials(study.protocol) for step in trial.steps)
    asked = {name for step in steps for name in _response_names(step)}
    for trial in recorded:
        names = Counter(each.name or each.kind for each in trial.responses)
        asked |= {*names, *(f"{name}_{n + 1}" for name in names for n in range(1, names[name]))}
    asked = named_apart(asked)
    responses = (f"{name}_{part}" for name in asked for part in ("response", "rt_s", "correct"))
    questions = study.protocol.questions.items()
    answers = {ANSWER + name: list(question.options) or None for name, question in questions}
    return {**dict.fromkeys([*fixed, *sorted(responses)]), **values, **answers}


def _response_names(step: Step) -> list[str]:
    if isinstance(step, RatingStep | TypedStep | CountStep):
        return [step.name or step.kind]
    ways = {"key": bool(step.ending.keys), "click": step.ending.click}
    return [step.name or kind for kind, offered in ways.items() if offered]


def effect_mistakes(effect: Effect, known: Known) -> Iterator[str]:
    named = [effect.measure, *(variable for variable, _ in effect.choices), effect.sampled]
    for name in dict.fromkeys(filter(None, named)):
        if name not in known:
            # Conditions are among the columns whose values are known, so those are offered first.
            offered = _USUAL_MEASURES if name == effect.measure else _varying(known)
            yield not_a_column(
                name, [*dict.fromkeys([*filter(known.__contains__, offered), *known])]
            )
    numbers = all(isinstance(plain_level(v), float) for v in known.get(effect.measure) or ())
    if not numbers or effect.measure in _WORDS:
        yield f"{effect.measure} holds words. An effect's measure is a number, or yes or no."
    elif needs_area(effect.measure) and not effect.areas:
        yield f"{effect.measure} is measured for each area. Give an area, or compare two by area."
    for variable, value in effect.choices:
        values, own = known.get(variable), known.get(RENAMED + variable) or []
        if values and not has_value(pd.Series(values, name=variable), value).any():
            tags = [each.removeprefix("all ") for each in values] if variable == AREA else values
            yield f"{value} is not among the values of {variable}. {suggest(value, tags)}"
        elif values is None and value in own and variable != "response":
            yield (
                f"gazelab has a column {variable} of its own. Your variable of that name is "
                f"called {RENAMED}{variable} here."
            )


def _varying(known: Known) -> list[str]:
    return [
        name
        for name, values in known.items()
        if len({*(values or ())}) > 1 and name not in _YES_OR_NO
    ]


def _design_notes(study: Study, planned: pd.DataFrame, effect: Effect) -> list[str]:
    if effect.areas and planned[AREA].isna().all():
        return ["no scene has areas yet. To mark them, see: gazelab areas --help"]
    if effect.sampled and effect.sampled not in planned:
        return []
    table, effect = stand_in(study, planned, effect)
    try:
        check_design(table, measurements(table, effect), effect)
    except GazelabError as error:
        return [f"it will get no estimate. {error}"]
    return unlike_levels(table, effect)
