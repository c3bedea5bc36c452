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


def eyelink_asc(folder: Path, size_bytes: float = _EXPORT_BYTES) -> Path:
    """One eye at 1000 Hz, which has the most samples to a byte, in trials of 30 s."""
    if (path := folder / "long.asc").exists():
        return path
    rng = np.random.default_rng(0)
    points = rng.uniform((100, 100), (1820, 980), (100, 2))
    px = np.repeat(points, 300, axis=0) + rng.normal(0, 1, (30_000, 2))
    cells = [f"\t{x:7.1f}\t{y:7.1f}\t{rng.integers(900, 1100):7.1f}\t...\n" for x, y in px]
    cells[3100:3200] = ["\t   .\t   .\t    0.0\t...\n"] * 100
    layout = "GAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
    with path.open("w", encoding="ascii", newline="") as file:
        file.write("** CONVERTED FROM long.edf\n**\n\nMSG\t100 DISPLAY_COORDS 0 0 1919 1079\n")
        for start in range(1_000_000, 10**9, 32_000):
            if file.tell() > size_bytes:
                break
            file.write(
                f"MSG\t{start} TRIALID {start}\nMSG\t{start} RECCFG CR 1000 2 1 L\n"
                f"MSG\t{start} GAZE_COORDS 0.00 0.00 1919.00 1079.00\n"
                f"START\t{start} \tLEFT\tSAMPLES\tEVENTS\nPRESCALER\t1\nPUPIL\tAREA\n"
                f"EVENTS\t{layout}SAMPLES\t{layout}MSG\t{start} SYNCTIME\n"
            )
            for n, (x, y) in enumerate(points):
                at, point = start + 300 * n, f"{x:7.1f}\t{y:7.1f}"
                file.write(f"SFIX L   {at}\n")
                file.writelines(map("{}{}".format, range(at, at + 300), cells[300 * n :][:300]))
                file.write(
                    f"EFIX L   {at}\t{at + 297}\t298\t{point}\t   1000\nSSACC L  {at + 298}\n"
                    f"ESACC L  {at + 298}\t{at + 299}\t2\t{point}\t{point}\t   1.00\t    100\n"
                )
            end = start + 30_000
            file.write(
                f"END\t{end} \tSAMPLES\tEVENTS\tRES\t  45.00\t  45.00\n"
                f"MSG\t{end} !V TRIAL_VAR block {start // 10**6}\nMSG\t{end} TRIAL_RESULT 0\n"
            )
    return path
