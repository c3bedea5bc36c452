"""How likely a study of some size is to find an effect or a contrast of heatmaps."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gazelab.analysis.cache import Cache
from gazelab.analysis.power.claims import Claims
from gazelab.analysis.power.figure import save_figure
from gazelab.analysis.power.of_effects import Spread
from gazelab.analysis.power.outlook import MOST, Outlook
from gazelab.analysis.results.spreadsheets import write_csv
from gazelab.errors import ArgumentError, GazelabError, ProblemsError, listing, suggest
from gazelab.progress import Progress, silent
from gazelab.protocols.schema.effects import FEWEST
from gazelab.session.info import Source
from gazelab.stimuli.areas import plain_name
from gazelab.store.change import changing
from gazelab.store.results import CACHE_FOLDER
from gazelab.study import Study


@dataclass(frozen=True, eq=False)
class Power:
    table: pd.DataFrame
    """A row for each effect or contrast, number of participants and number of scenes."""
    outlooks: Sequence[Outlook]
    """Each has a `name`, a `sentence` and `notes`."""
    notes: tuple[str, ...]
    """On the sessions, and on the claims that got no forecast."""
    folder: Path


def predict_power(
    study: Study | str | os.PathLike[str],
    *,
    effect: str | None = None,
    difference: float | None = None,
    spread: Spread | None = None,
    participants: Sequence[int] = (),
    scenes: Sequence[int] = (),
    target: float = 0.8,
    metric: str = "cc",
    gaze: Source | None = None,
    progress: Progress = silent,
) -> Power:
    """Write power.csv, power.png and power.txt among the results, until the next analysis.

    `effect` names one effect or contrast, where the default is all. The study's sessions are the
    pilot, unless `spread` is stated. `difference` takes the place of the pilot's own. The table
    has these `participants` and `scenes`, and `metric` is what a contrast is judged on.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    names = _chosen(study, effect, difference is not None)
    _check_numbers(difference, spread, [*participants, *scenes], target)
    with changing(study.folder) as change:
        cache = Cache(study.results_folder / CACHE_FOLDER / "analysis")
        claims = Claims(study, difference, spread, metric, gaze, cache, progress)
        outlooks, refusals = [], []
        for name in names:
            try:
                outlooks += [Outlook(each, target, participants, scenes) for each in claims[name]]
            except GazelabError as error:
                refusals.append(f"{name}: {error}")
        if not outlooks:
            raise ProblemsError(refusals)
        folder, notes = change.draft(study.results_folder), (*claims.notes, *refusals)
        table = pd.concat([each.table for each in outlooks], ignore_index=True)
        write_csv(folder / "power.csv", table)
        save_figure(outlooks, folder / "power.png")
        texts = ("\n".join([each.name, each.sentence, *each.notes]) for each in outlooks)
        (folder / "power.txt").write_text("\n\n".join([*texts, *notes]) + "\n", encoding="utf-8")
        change.publish(folder, study.results_folder, outdated=lambda name: False)
    return Power(table, outlooks, (*notes, *change.notes), study.results_folder)


def _chosen(study: Study, name: str | None, only_one: bool) -> list[str]:
    names = list({**study.protocol.effects, **study.protocol.contrasts})
    if not names:
        raise GazelabError(
            f"{study.protocol_file} has no effects or contrasts, so there is nothing to plan for. "
            "Write down the claim to test: see docs/effects.md."
        )
    if name is not None and name not in names:
        if len(alike := [each for each in names if plain_name(each) == plain_name(name)]) == 1:
            return alike
        raise ArgumentError(f"{name} is not among the effects or contrasts. {suggest(name, names)}")
    if name is None and only_one and names[1:]:
        raise ArgumentError(
            f"A difference is of one claim. Name it with --effect: {listing(map(repr, names))}."
        )
    return names if name is None else [name]


def _check_numbers(
    difference: float | None, spread: Spread | None, sizes: Sequence[int], target: float
) -> None:
    if spread and difference is None:
        raise ArgumentError("A stated spread needs a difference to find. Add --difference.")
    if difference is not None and not 1e-12 < abs(difference) < 1e12:
        raise ArgumentError(
            f"The difference is {difference:g}. Give the smallest that would matter, in the "
            "measure's own unit."
        )
    if not 0.5 <= target < 1:
        raise ArgumentError(f"The target is a share from 0.5 to below 1, but got {target:g}.")
    if len(sizes) > 40 or not all(FEWEST <= size <= MOST for size in sizes):
        raise ArgumentError(
            f"Give up to 40 numbers of participants and scenes, each from {FEWEST} to {MOST:,}."
        )
