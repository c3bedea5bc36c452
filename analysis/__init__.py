"""From recorded gaze to fixations, maps, metrics and a report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazelab.analysis import metrics, models
    from gazelab.analysis.bids import export_bids
    from gazelab.analysis.binary_maps import binarise
    from gazelab.analysis.fixations import detect_fixations
    from gazelab.analysis.heatmaps import heatmap
    from gazelab.analysis.importing import import_recordings
    from gazelab.analysis.pipeline import analyze
    from gazelab.analysis.readers import fixations_of, read_recordings
    from gazelab.analysis.results import Results

__all__ = [
    "Results",
    "analyze",
    "binarise",
    "detect_fixations",
    "export_bids",
    "fixations_of",
    "heatmap",
    "import_recordings",
    "metrics",
    "models",
    "read_recordings",
]
_HOMES = {
    "Results": "results",
    "analyze": "pipeline",
    "binarise": "binary_maps",
    "detect_fixations": "fixations",
    "export_bids": "bids",
    "fixations_of": "readers",
    "heatmap": "heatmaps",
    "import_recordings": "importing",
    "read_recordings": "readers",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a script that wants one heatmap does not wait for pandas.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
