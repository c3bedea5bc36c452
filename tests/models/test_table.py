"""The paper's whole table, from the street photographs, with the real DETR."""

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.models import run_model
from gazelab.analysis.models.boxes_model import box_map
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study

STAND_IN = "Boxes found in the RGB frames"


@pytest.mark.models
@pytest.mark.usefixtures("torch")
def test_a_simulated_study_yields_all_eight_rows(gazelab, data, tmp_path):
    folder = tmp_path / "streets"
    gazelab("init", folder)
    gazelab("stimuli", "photos", folder, data / "street_photos")
    study = Study.open(folder)
    found = run_model(study, "detr", "rgb", list(study.scenes)).maps
    assert len(found) == 20
    shares = []
    for name, made in found.items():
        attention = made.load()
        inside = box_map(made.boxes, attention.shape, "").load() > 0
        assert attention[inside].mean() > 2 * attention[~inside].mean(), name
        shares.append((attention[inside].sum() / attention.sum(), inside.mean()))
    of_attention, of_area = np.mean(shares, axis=0)
    assert of_attention > 5 * of_area

    rows = [{"scene": name, **dict(box)} for name, made in found.items() for box in made.boxes]
    pd.DataFrame(rows).to_csv(folder / "boxes.csv", index=False)
    with editing(study.protocol_file) as protocol:
        protocol["models"]["rvt"] = {"kind": "boxes", "path": "boxes.csv", "source": STAND_IN}
    gazelab("simulate", folder, "--participants", 8)
    gazelab("analyze", folder, "--quick")

    summary = pd.read_csv(folder / "results" / "summary.csv")
    assert summary["maps"].value_counts().to_dict() == {"binary": 8, "continuous": 8}
    assert (summary["n_scenes"] == 20).all()
    assert np.isfinite(summary[["ssim", "cc", "iou", "sim", "kls", "combined"]]).all(axis=None)
    sources = summary.groupby("comparison")["source"].first()
    assert sources["RGB: BU vs Itti-Koch"] == sources["Event: BU vs Itti-Koch"] == "Itti-Koch"
    assert sources["RGB: TD vs DETR"] == "DETR (facebook/detr-resnet-50)"
    assert sources["Event: TD vs RVT"] == STAND_IN
