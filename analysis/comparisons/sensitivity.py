"""How far the summary depends on the binarisation, on the kernel's width and on the windows."""

import numpy as np
import pandas as pd

from gazelab.analysis.comparisons.compare_study import Comparer
from gazelab.protocols.schema.analysis import AnalysisSettings, Binarise

_SHARES = 0.25, 0.5, 0.75, 0.9
_SIGMAS_DEG = 0.5, 1.0, 2.0
_WINDOW_FACTORS = 0.5, 1, 2


def windows_tried_s(chosen: AnalysisSettings) -> list[float]:
    return [chosen.map_window_s * times for times in _WINDOW_FACTORS]


def sensitivity_table(comparer: Comparer) -> pd.DataFrame:
    """The summary under other binarisations, kernel widths and windows, one change at a time."""
    chosen = comparer.study.protocol.analysis
    others = *(Binarise(share=share) for share in _SHARES), Binarise(method="otsu")
    changes: list[tuple[str, object]] = [
        *(("binarise", rule) for rule in dict.fromkeys((chosen.binarise, *others))),
        *(("sigma_deg", sigma_deg) for sigma_deg in sorted({chosen.sigma_deg, *_SIGMAS_DEG})),
    ]
    if has_clips := any(pair.is_of_clips for pair in comparer.pairing.pairs):
        changes += [("map_window_s", window_s) for window_s in windows_tried_s(chosen)]
    tables = []
    for number, (varied, value) in enumerate(changes, 1):
        settings = chosen.model_copy(update={varied: value})
        found = comparer.quick_tables(settings, f"Sensitivity {number} of {len(changes)}")
        tables.append(
            found["summary"].assign(
                varied=varied,
                binarise=settings.binarise.method,
                share=np.nan if settings.binarise.method == "otsu" else settings.binarise.share,
                sigma_deg=settings.sigma_deg,
                **{"map_window_s": settings.map_window_s} if has_clips else {},
                chosen=settings == chosen,
            )
        )
    return pd.concat(tables, ignore_index=True)
