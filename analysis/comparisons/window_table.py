"""The scores of each window of each clip."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gazelab.analysis.maps.windows import Window
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS, MAP_KINDS, PREDICTION
from gazelab.analysis.models import ModelMap
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.geometry import Floats
from gazelab.study import Study

TOO_FEW = "seen by under half of a side’s viewers"
_VIEWERS = "viewers_a", "viewers_b"


def windows_table(
    study: Study,
    pairs: Sequence[MapPair],
    agreement: Mapping[MapPair, tuple[Floats, str]],
    predicted: Mapping[MapPair, Floats],
) -> pd.DataFrame:
    """A row for each comparison, clip, window and kind of map. Scores on fixations are in both."""
    on_fixations = [name for _, name in PREDICTION] * bool(predicted)
    rows: list[dict[str, object]] = []
    for pair in pairs:
        swapped = study.protocol.comparisons[pair.comparison].a != pair.sides[0]
        own: dict[Window, list[dict[str, object]]] = {
            window: [{"reason": TOO_FEW}] * len(MAP_KINDS) for window in pair.left_out
        }
        for part in pair.parts:
            values, reason = agreement[part]
            if isinstance(part.second, ModelMap):
                reason = part.second.reason or reason
            sizes = (len(human.participants) for human in part.humans)
            both = dict(zip(_VIEWERS[:: -1 if swapped else 1], sizes, strict=False))
            scores = dict(zip(on_fixations, predicted.get(part, ()), strict=True))
            own[part.window] = [
                {
                    **dict(zip(AGREEMENT_METRICS, five, strict=True)),
                    **scores,
                    **both,
                    "reason": reason,
                }
                for five in values.reshape(len(MAP_KINDS), -1)
            ]
        rows += [
            {"comparison": pair.comparison, "scene": pair.scene, "maps": kind}
            | window._asdict()
            | row
            for window in sorted(own)
            for kind, row in zip(MAP_KINDS, own[window], strict=True)
        ]
    columns = ["comparison", "scene", "start_s", "end_s", "maps", *AGREEMENT_METRICS]
    table = pd.DataFrame(rows, columns=[*columns, *on_fixations, *_VIEWERS, "reason"])
    return table.astype(dict.fromkeys(_VIEWERS, "Int64"))
