"""The tables of a study's effects and of their levels."""

import pandas as pd

from gazelab.analysis.effects.estimate import LEVEL_COLUMNS, EffectEstimate, estimate
from gazelab.analysis.statistics.contrasts import holm
from gazelab.errors import ArgumentError
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.protocol import Protocol


def effect_tables(protocol: Protocol, observations: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`effects` and `effect_levels`. A mistake in one effect is its reason, and stops no other."""
    found = {name: _or_reason(observations, e, protocol) for name, e in protocol.effects.items()}
    effects = pd.DataFrame([{"effect": name, **each.row()} for name, each in found.items()])
    effects["p_adjusted"] = holm(effects["p_value"].to_numpy(float))
    levels = [
        {"effect": name, **level}
        for name, each in found.items()
        for level in each.levels.to_dict("records")
    ]
    return {
        "effects": effects,
        "effect_levels": pd.DataFrame(levels, columns=["effect", *LEVEL_COLUMNS]),
    }


def _or_reason(observations: pd.DataFrame, effect: Effect, protocol: Protocol) -> EffectEstimate:
    confidence = protocol.analysis.statistics.confidence
    used = {effect.measure, *(variable for variable, _ in effect.choices)}
    for question in protocol.questions:
        if ANSWER + question in used - set(observations.columns):
            reason = f"No session has an answer to the question {question}."
            return EffectEstimate(effect, confidence=confidence, reason=reason)
    try:
        return estimate(observations, effect, confidence, protocol)
    except ArgumentError as error:
        return EffectEstimate(effect, confidence=confidence, reason=str(error))
