"""The methods text's design: who saw what, and how many viewers a map had."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from gazelab.analysis.report.effect_answers import spelled_effects
from gazelab.analysis.report.wording import between, has_modalities, joined, of_images
from gazelab.analysis.results import Results

_MOST_GROUPS = 8


def design(results: Results) -> Iterator[str]:
    """From the included participants' trials, and so not always what was planned."""
    included = results.participants.query("participant_included")["participant"]
    images = of_images(results.trials[results.trials["participant"].isin(included)])
    if len(images):
        yield from _who_saw_what(results, images)
        showings = images.groupby(["participant", "scene"]).size()
        yield (
            f"A participant saw a scene up to {showings.max()} times."
            if showings.max() > 1
            else "Nobody saw a scene twice."
        )
    factors = (each for effect in spelled_effects(results).values() for each in effect.factors)
    for variable in dict.fromkeys(each.by for each in factors if each.by in results.observations):
        within = results.observations.groupby("participant")[variable].nunique().max() > 1
        yield f"The variable {variable} varied {'within' if within else 'between'} participants."
    if len(results.maps) and len(viewers := results.maps["viewers"].dropna()):
        yield f"After exclusions, each heatmap had {between(viewers, 'viewer')}."


def _who_saw_what(results: Results, images: pd.DataFrame) -> Iterator[str]:
    groups = images.groupby("group")
    if len(groups) > _MOST_GROUPS:
        each = between(groups["scene"].nunique(), "scene")
        yield f"Each of {len(groups)} groups saw {each}."
        return
    order, groups_by_words = list(results.study.scenes), defaultdict(list)
    for group, own in groups:
        parts = []
        for task, shown in own.groupby("task", sort=False):
            versions = (
                _scenes(set(same["scene"]), order) + f" as {modality}" * has_modalities(results)
                for modality, same in shown.groupby("modality")
            )
            parts.append(f"{joined(versions)} in “{task}”")
        groups_by_words[", and ".join(parts)].append(str(group))
    for words, names in groups_by_words.items():
        who = f"Groups {joined(names)} each" if len(names) > 1 else f"Group {names[0]}"
        yield f"{who if len(groups) > 1 else 'The participants'} saw {words}."
    planned = results.study.protocol.groups
    given = pd.DataFrame(dict(planned[name].variables) for name in planned if name in groups.groups)
    if varied := [str(name) for name in given if given[name].nunique(dropna=False) > 1]:
        yield f"The groups differed in {joined(varied)}."


def _scenes(names: set[str], order: list[str]) -> str:
    """Their number and, if they follow each other in the study, the first and the last."""
    places = [place for place, name in enumerate(order) if name in names]
    if len(places) == 1:
        return f"the scene {order[places[0]]}"
    in_a_row = len(places) < len(order) and places[-1] - places[0] == len(places) - 1
    return f"{len(places)} scenes" + f" ({order[places[0]]} to {order[places[-1]]})" * in_a_row
