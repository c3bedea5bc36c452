"""How far the summary depends on the binarisation and on the kernel's width."""

import numpy as np
import pandas as pd

from gazelab.analysis.comparisons.compare_study import Comparer
from gazelab.protocols.schema.analysis import Binarise

_SHARES = 0.25, 0.5, 0.75, 0.9
_SIGMAS_DEG = 0.5, 1.0, 2.0


def sensitivity_table(comparer: Comparer) -> pd.DataFrame:
    """The summary under other binarisations and kernel widths, one change at a time."""
    chosen = comparer.study.protocol.analysis
    rules = [
        chosen.binarise,
        *(Binarise(share=share) for share in _SHARES),
        Binarise(method="otsu"),
    ]
    variants = [
        ("binarise", chosen.model_copy(update={"binarise": r})) for r in dict.fromkeys(rules)
    ]
    variants += [
        ("sigma_deg", chosen.model_copy(update={"sigma_deg": sigma_deg}))
        for sigma_deg in sorted({chosen.sigma_deg, *_SIGMAS_DEG})
    ]
    tables = [
        comparer.quick_tables(settings, f"Sensitivity {number} of {len(variants)}")[
            "summary"
        ].assign(
            varied=varied,
            binarise=settings.binarise.method,
            share=np.nan if settings.binarise.method == "otsu" else settings.binarise.share,
            sigma_deg=settings.sigma_deg,
            chosen=settings == chosen,
        )
        for number, (varied, settings) in enumerate(variants, 1)
    ]
    return pd.concat(tables, ignore_index=True)
