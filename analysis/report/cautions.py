"""What a reader must know before believing the numbers, in sentences."""

import math
from itertools import permutations
from weakref import WeakKeyDictionary

import pandas as pd

from gazelab.analysis.dataset.exclusions import qualities
from gazelab.analysis.dataset.trial_tables import trial_count
from gazelab.analysis.report.wording import counted, joined, of_images
from gazelab.analysis.results import Results
from gazelab.errors import listing
from gazelab.protocols.schema.comparisons import Published
from gazelab.session.imported import has_onsets, origins
from gazelab.session.quality import (
    MOST_FAULTY_IN_CLIP_PERCENT,
    MOST_FAULTY_PERCENT,
    MOST_LATE_IN_TRIAL_PERCENT,
    MOST_LATE_PERCENT,
    Topic,
)

_ROUNDING = 0.01  # Published values may have only two decimals.
_FOUND_MISHAPS: WeakKeyDictionary[Results, dict[str, list[str]]] = WeakKeyDictionary()
"""Several parts of a report ask, and judging every session is slow."""
_MISHAPS: dict[Topic, str] = {
    "calibration": "A poor calibration was accepted",
    "accuracy": "The mean accuracy was past the protocol’s limit",
    "drift": "Drift or the closing validation was past the protocol’s limit",
    "late frames": (
        f"Late frames exceeded {MOST_LATE_PERCENT}% of the session or "
        f"{MOST_LATE_IN_TRIAL_PERCENT}% of a trial"
    ),
    "clip frames": (
        f"Clip frames that were dropped or late exceeded {MOST_FAULTY_PERCENT}% of the session or "
        f"{MOST_FAULTY_IN_CLIP_PERCENT}% of a clip"
    ),
    "rate": "The tracker’s sampling rate changed",
    "display area": "The tracker’s display area changed",
    "markers": "Markers for another recording were lost or late",
}


def order_caution(results: Results) -> str:
    """Which tasks came in one order for all who did both, as the trials were really run."""
    unordered = [  # Their trials are numbered as the files or the rows came.
        session.info.participant
        for session in results.dataset.sessions
        if len(origins(session)) > 1 or not has_onsets(session, 1)
    ]
    known = results.trials["included"] & ~results.trials["participant"].isin(unordered)
    numbers = results.trials[known].groupby(["participant", "task"], sort=False)["trial"]
    first, last = numbers.min().unstack(), numbers.max().unstack()
    fixed = []
    for a, b in permutations(first.columns, 2):
        between = (first[b] - last[a]).dropna()
        if len(between) and (between > 0).all():
            fixed.append(f"“{a}” before “{b}”")
    if not fixed:
        return ""
    return (
        f"Task and order are confounded: participants always did {joined(fixed)}. A difference "
        "between these tasks may also come from practice or fatigue."
    )


def mishaps(results: Results) -> dict[str, list[str]]:
    """What went wrong in the lab, each with the included participants whom it concerns."""
    if results not in _FOUND_MISHAPS:
        _FOUND_MISHAPS[results] = _judged_mishaps(results)
    return _FOUND_MISHAPS[results]


def _judged_mishaps(results: Results) -> dict[str, list[str]]:
    judged = qualities(results.trials, results.dataset.sessions, results.study.protocol)
    people = results.participants
    kept = people.loc[people["participant_included"], "participant"]
    return {
        what: who
        for topic, what in _MISHAPS.items()
        if (who := [name for name in kept if topic in dict(judged[name].findings)])
    }


def cautions(results: Results) -> list[str]:
    """What a reader must know before believing the table."""
    found = [*results.notes, order_caution(results)]
    if lab := " ".join(f"{what} for {listing(who)}." for what, who in mishaps(results).items()):
        found.append(f"{lab} They are included in the results. Data quality has the details.")
    included = results.trials[results.trials["included"]]
    included = included.assign(looks=included.filter(["fixations", "pursuits"]).sum(axis=1))
    mapped, images = included[included["looks"] > 0], of_images(included)
    looks = images.groupby(["participant", "trial"])[["on_image_fixations", "looks"]].sum()
    if still := int(((looks["on_image_fixations"] > 0) & (looks["looks"] == 0)).sum()):
        found.append(
            f"In {still:,} of {counted(trial_count(included), 'included trial')}, the only "
            "fixation on the image was already under way when it appeared. Areas of interest "
            "count that fixation, and maps do not, unless you set analysis.keep_onset_fixation."
        )
    if included.empty:
        found.append("Every trial is excluded, so there are no maps or scores. See Data quality.")
    elif results.study.protocol.comparisons:
        if not results.study.protocol.analysis.statistics.resamples:
            found.append(
                "There are no intervals, chance levels, ceilings or tests, because "
                "analysis.statistics.resamples is 0."
            )
        if mapped["scene"].nunique() == 1:
            found.append(
                "One clip gives no interval, however many windows it has. Its only chance level "
                "comes from comparing different moments of that clip."
                if len(results.windows)
                else "One scene gives no interval and no chance level, since both need several."
            )
        if mixed := _mixed(results.comparisons):
            found.append(
                f"In {joined(f'“{name}”' for name in mixed)}, the mean is over clips and still "
                "images. The maps of a clip’s short windows agree less than those of a whole "
                "viewing, so compare that mean only with its own chance level and ceiling."
            )
        if mapped["participant"].nunique() == 1:
            found.append("These are one participant’s results. They say nothing about others.")
    return list(filter(None, found))


def _mixed(comparisons: pd.DataFrame) -> list[str]:
    """The comparisons that score some scenes in windows and others whole."""
    if "windows" not in comparisons:
        return []
    scored = comparisons.dropna(subset="sim")
    kinds = scored["windows"].isna().groupby(scored["comparison"], sort=False).nunique()
    return list(kinds.index[kinds > 1])


def published_doubts(published: list[Published]) -> list[str]:
    """How an earlier study's values break limits that our metrics have on binary maps."""
    limits = (
        (
            "SIM cannot be below IoU, yet it is",
            sum(row.sim < row.iou - _ROUNDING for row in published),
        ),
        (
            "A small SIM forces a small KLS, yet KLS is above what SIM allows",
            sum(row.kls > _most_kls(row.sim + _ROUNDING) + _ROUNDING for row in published),
        ),
        (
            "CC cannot exceed the square root of IoU, yet it does",
            sum(row.cc > math.sqrt(max(row.iou, 0) + _ROUNDING) for row in published),
        ),
    )
    return [f"{text} in {n} of {counted(len(published), 'row')}." for text, n in limits if n]


def _most_kls(sim: float) -> float:
    """In nats, which allows more than bits do: the least divergence at this total variation."""
    half = min(max(sim, 1e-9), 1) / 2
    return 1 - math.log(2) - half * math.log(half) - (1 - half) * math.log(1 - half)
