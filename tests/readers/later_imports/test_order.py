"""The order of the imports does not matter."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazelab.analysis import analyze
from gazelab.analysis.importing import import_recordings
from gazelab.protocols.yaml.edit import editing
from tests.readers.later_imports.viewings import SCREEN, px_per_deg, viewing
from tests.readers.recordings import saved


def analysed(study):
    with editing(study / "protocol.yaml") as protocol:
        protocol["analysis"]["statistics"]["resamples"] = 20
    results = analyze(study)
    tables = {}
    for name in (
        "trials",
        "fixations",
        "saccades",
        "participants",
        "comparisons",
        "summary",
        "statistics",
        "predictions",
    ):
        table = getattr(results, name).drop(columns="trial", errors="ignore")
        keys = [key for key in ("participant", "comparison", "scene", "onset_s") if key in table]
        tables[name] = table.sort_values(keys, kind="stable").reset_index(drop=True)
    return tables


@pytest.mark.parametrize("seed", range(2))
def test_any_order_and_split_of_imports_gives_the_same_analysis(tmp_path, seed):
    rng = np.random.default_rng(seed)
    (root := tmp_path / "images").mkdir()
    for folder, name in (("cats", "1.png"), ("cats", "2.png"), ("owls", "1.png")):
        (root / folder).mkdir(exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (12, 16, 3), np.uint8)).resize((160, 120)).save(
            root / folder / name
        )
    files = []
    for who in ("P1", "P2", "P3"):
        for name in ("cats/2.png", "cats/1.png", "owls/1.png"):  # In the order of their scenes.
            rows = viewing(who, name, rng.integers(10**6), sampled=who != "P3")
            files.append((saved(tmp_path / f"{len(files)}.csv", rows), int(rng.choice([450, 700]))))

    def imported(study, order, parts):
        for part in np.array_split(order, parts):
            for distance_mm in dict.fromkeys(files[n][1] for n in part):
                paths = [files[n][0] for n in part if files[n][1] == distance_mm]
                options = SCREEN | {"distance_mm": distance_mm, "placement": "fit"}
                import_recordings(study, paths, images=root, **options)
        return analysed(study)

    expected = imported(tmp_path / "together", np.arange(9), 1)
    across = [px_per_deg(distance_mm) * 160 / 800 for _, distance_mm in files]
    np.testing.assert_allclose(expected["trials"]["x_px_per_deg"], across, 1e-3)
    # Two files come a second time.
    order = rng.permutation([*range(9), *rng.choice(9, 2)])
    for name, table in imported(tmp_path / "apart", order, rng.integers(3, 12)).items():
        pd.testing.assert_frame_equal(table, expected[name], rtol=1e-5, atol=1e-7, obj=name)
