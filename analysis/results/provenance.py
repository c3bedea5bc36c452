"""The settings, versions and input hashes behind an analysis."""

import platform
from importlib.metadata import version
from typing import Any

from gazelab import __version__
from gazelab.analysis.dataset import Dataset
from gazelab.files import sha256

_LIBRARIES = "numpy", "pandas", "scipy", "opencv-python-headless", "pyarrow", "matplotlib"
_SECTIONS = {"analysis", "box_labels", "models", "comparisons", "contrasts"}


def provenance_of(dataset: Dataset) -> dict[str, Any]:
    study = dataset.study
    settings = study.protocol.model_dump(mode="json", include=_SECTIONS)
    for name, model in study.protocol.models.items():
        settings["models"][name]["path"] = model.public_path
    images = sorted({image for session in dataset.read_sessions for image in session.images_shown})
    return {
        "gaze": dataset.gaze,
        "notes": dataset.notes,
        "versions": {"gazelab": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "settings": settings,
        "sha256": {
            "protocol": sha256(study.protocol_file),
            "stimuli": study.stimulus_hashes(images),
            "sessions": dataset.sha256,
        },
    }
