"""Seeded inputs for the benchmarks. Large ones are made once in a scratch folder."""

from pathlib import Path
from typing import Any

import numpy as np

from gazelab.geometry import Screen
from gazelab.session.gaze import Gaze, read_gaze

SCREEN = Screen(1920, 1080, 528, 297, 700)
RATE_HZ = 300
_EXPORT_BYTES = 500e6
_REAL_EXPORT = Path(__file__).parents[2] / "shared/data/tobii/prolab_300hz_unit_suffixes.tsv"


def fixations(count: int, shape: tuple[int, int], seed: int = 0) -> tuple[Any, Any]:
    """Whole-pixel positions that crowd towards the centre."""
    rng = np.random.default_rng(seed)
    y, x = ((rng.beta(4, 4, count) * size).astype(int) for size in shape)
    return x, y


def paper_study(folder: Path) -> Path:
    """The demo's study with its models' maps cached. DETR and RVT are no part of the timing."""
    from gazelab.analysis import analyze
    from gazelab.experiment.simulate import simulate
    from gazelab.new_study import create_study
    from gazelab.protocols.yaml.edit import editing

    path = folder / "paper"
    if not path.exists():
        study = create_study(path)
        with editing(study.protocol_file) as protocol:
            for name, row in list(protocol["comparisons"].items()):
                if row["b"].get("model") in ("detr", "rvt"):
                    del protocol["comparisons"][name]
        simulate(study, 24, seed=7)
        analyze(path, quick=True)
    return path


def recording(folder: Path) -> Gaze:
    """One simulated session of three minutes at `RATE_HZ`."""
    from gazelab.experiment.simulate import simulate
    from gazelab.new_study import create_study
    from gazelab.protocols.yaml.edit import editing
    from gazelab.study import Study

    path = folder / "fast"
    if not path.exists():
        with editing(create_study(path).protocol_file) as protocol:
            protocol["tracker"]["rate_hz"] = RATE_HZ
        simulate(Study.open(path), 1, seed=7)
    return read_gaze(Study.open(path).session_folders()[0], SCREEN)[1]


def pro_lab_export(folder: Path) -> tuple[Path, Path]:
    """A real export's samples repeated to 500 MB, as 10 participants who each see 20 images."""
    import pandas as pd
    from PIL import Image

    export, images = folder / "export.tsv", folder / "images"
    if export.exists():
        return export, images
    images.mkdir()
    rows = pd.read_csv(_REAL_EXPORT, sep="\t", dtype=str).query("Sensor == 'Eye Tracker'")
    for name, value in (("width", 1920), ("height", 1080), ("position X", 0), ("position Y", 0)):
        rows[rows.filter(regex=f"^(Presented|Original) Media {name}").columns] = value
    clocks = rows.filter(like=" timestamp").astype(int)
    with export.open("w", encoding="utf-8", newline="") as file:
        for block in range(10**6):
            person, image = divmod(block, 20)
            if file.tell() > _EXPORT_BYTES:
                break
            Image.new("RGB", (1920, 1080), (image, 0, 0)).save(images / f"{image}.jpg")
            rows[clocks.columns] = clocks + image * (clocks.max() - clocks.min() + 4)
            rows[["Participant name", "Recording name"]] = f"P{person}"
            rows[["Presented Stimulus name", "Presented Media name"]] = f"{image}", f"{image}.jpg"
            rows.to_csv(file, sep="\t", index=False, header=not block)
    return export, images
