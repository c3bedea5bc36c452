"""What the page says, read without a browser."""

import base64
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from gazelab.analysis import analyze, metrics
from gazelab.analysis.report import cautions, verdicts, wording
from gazelab.analysis.report.comparison_rows import ComparisonRow, MetricScore
from gazelab.analysis.report.methods_text import methods_of
from gazelab.protocols.schema.comparisons import Published
from gazelab.protocols.yaml.edit import editing
from gazelab.session.events import event_line
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study
from tests.analysis.designs import add_viewers, two_scenes
from tests.report.designs import FORMULA, LATEX, MARKUP, SERIAL, Page, free_viewing


def with_dataset(results, **changes):
    return replace(results, dataset=replace(results.dataset, **changes))


def test_the_table_shows_every_value_with_its_interval_chance_and_ceiling(full):
    text = Page(full).text.replace("−", "-").replace("-0.000", "0.000")
    assert len(full.statistics) == 3 * 15
    for row in full.statistics.itertuples():
        numbers = "{:.3f}[†‡*]* {:.3f} to {:.3f} chance {:.3f} ceiling {:.3f}"
        wanted = numbers.format(row.value, row.low, row.high, row.chance, row.ceiling)
        assert re.search(wanted.replace("-0.000", "0.000"), text), row


def test_a_row_without_its_model_stays_and_boxes_show_their_source(full):
    text = Page(full).text
    assert "against Maps in maps No result. maps is not a folder. Put the maps there" in text
    assert f"{FORMULA} $YOLO_$ <b> against {LATEX}, rgb 3 scenes" in text


def test_claims_are_judged_in_their_direction(full):
    judged = {claim.name: claim.verdict for claim in verdicts.judged_contrasts(full)}
    assert judged[MARKUP] not in ("Not supported", "Not tested")
    assert (judged["Reversed"], judged["Untestable"]) == ("Not supported", "Not tested")


def test_a_claim_rests_on_corrected_p_and_says_what_the_ceilings_explain(full):
    own = full.contrasts[full.contrasts["contrast"] == MARKUP]
    p_adjusted = np.where(own["metric"].isin(["cc", "iou"]), 0.01, 0.2)
    contrasts = own.assign(
        p_value=0.001, p_adjusted=p_adjusted, difference=0.4, ceiling_difference=0.1
    )
    claim = next(verdicts.judged_contrasts(replace(full, contrasts=contrasts)))
    assert claim.verdict == "Partly supported"
    assert "on 3 of 9 scores" in claim.text  # IoU counts once.
    assert "accounts for 25% of the difference" in claim.warning


def test_only_a_whole_interval_beats_chance_and_for_kl_lower_is_better():
    below, across = MetricScore(0.2, 0.1, 0.3, chance=0.4), MetricScore(0.5, 0.3, 0.7, chance=0.4)
    scores = {"kl": below, "nss": below, "ig": across, "sauc": MetricScore(0.9)}
    row = ComparisonRow("", "", 3, scores, 0, "", "")
    assert verdicts.beats_chance(row) == {"kl": True, "nss": False, "ig": False}


def test_the_confound_of_task_and_order_is_named_only_where_it_exists(full):
    assert f"always did “{LATEX}” before “counting”" in Page(full).text
    trials = full.trials
    turned = trials["trial"].where(trials["group"] == MARKUP, 7 - trials["trial"])
    assert cautions.order_caution(with_dataset(full, trials=trials.assign(trial=turned))) == ""
    apart = {"imported": {"runs": [{}, {}]}}
    sessions = [
        replace(each, info=each.info.model_copy(update=apart)) for each in full.dataset.sessions
    ]
    assert cautions.order_caution(with_dataset(full, sessions=sessions)) == ""


def test_published_values_come_with_what_is_impossible_about_them(full):
    text = Page(full).text
    for words in ("0.7628", "not a target", "SIM cannot be below IoU", "KLS is above", "earlier"):
        assert words in text


@given(arrays(bool, (2, 12, 12), elements=st.booleans(), fill=st.nothing()))
def test_values_that_real_masks_give_are_never_called_impossible(masks):
    masks[:, 0, :2] = True, False
    scores = metrics.compare(*masks)
    rounded = Published(**{name: round(value, 2) for name, value in scores.items()})
    assert cautions.published_doubts([rounded]) == []


def test_names_stay_text(full):
    page = Page(full)
    assert page.text.count(MARKUP) > 8
    assert not any("onerror" in attributes for _, attributes in page.elements)
    scripts = [each.get("id", each.get("type")) for tag, each in page.elements if tag == "script"]
    files = [f"embedded-{n}" for n in range(len(scripts) - 3)]
    assert scripts == ["study", "scene-lines", *files, "module"]
    assert MARKUP in [outline["name"] for outline in page.scene(2)["outlines"]]


def test_nothing_private_is_in_the_files_that_get_shared(full):
    files = [full.folder / "report.html", *(full.folder / "manuscript").iterdir()]
    for secret in (SERIAL, "confidential", full.study.folder.parent.name):
        assert not [path.name for path in files if secret.encode() in path.read_bytes()], secret
        assert secret not in Page(full).source  # With what the page holds compressed.
    assert "Age in years: 25.5 (SD 3.6), n = 12" in Page(full).text


def test_a_few_answers_are_not_summarised(full):
    few = with_dataset(
        full, participants=full.participants[full.participants["participant"] < "p2"]
    )
    assert "Age" not in methods_of(few).paragraphs["Participants"]


def test_methods_give_what_was_recorded(full):
    text = (full.folder / "manuscript" / "methods.txt").read_text(encoding="utf-8")
    for fact in (
        "Simulated gaze, not people. Some simulated images.",
        "13 of 14 recorded participants",
        "Nano at 100 Hz",
        "1920 × 1080 pixels (528 × 297 mm)",
        "The researcher excluded 1 participant. This left 77 of 78 trials.",
        "(99 resamples, seed 0)",
        "Model maps came from: $YOLO_$ <b>.",
        "- Calibration: [MISSING: The calibration.]",
    ):
        assert fact in text
    assert "calibrated on" not in text


@pytest.mark.parametrize(
    ("gaze", "simulated", "label"),
    [
        ("human", False, ""),
        ("human", True, "Simulated images."),
        ("mouse", False, "Mouse positions, not gaze."),
    ],
)
def test_what_is_not_real_is_labelled(full, gaze, simulated, label):
    trials = pd.DataFrame({"scene": ["s01"], "image_simulated": [simulated]})
    assert wording.stamp(with_dataset(full, gaze=gaze, trials=trials)) == label


def test_the_embedded_maps_and_fixations_are_those_of_the_analysis(full):
    scene = Page(full).scene(2)
    assert (scene["name"], scene["size"], len(scene["maps"])) == ("s03", [90, 140], 5)
    for shown in scene["maps"]:
        which = {"task": shown["task"], "model": shown["model"]}
        heat, mask = (
            np.asarray(
                Image.open(io.BytesIO(base64.b64decode(shown[key].split(",")[1]))).convert("L")
            )
            for key in ("heat", "mask")
        )
        assert np.array_equal(mask > 0, full.map("s03", shown["modality"], binary=True, **which))
        assert np.abs(heat / 255 - full.map("s03", shown["modality"], **which)).mean() < 0.01
    trial = scene["trials"][-1]
    own = full.fixations.set_index(["participant", "trial"]).sort_index()
    own = own.loc[trial["participant"], trial["trial"]].sort_values("onset_s")
    expected = own[["x_px", "y_px", "onset_s", "duration_s"]] * [1, 1, 1000, 1000]
    assert np.abs(np.array(trial["path"])[:, :4] - expected).max(axis=None) <= 0.5


def test_an_unusual_study_gets_a_sensible_report(odd):
    name, results = odd
    text = Page(results).text
    says, omits = {
        "free viewing": ("Ceiling, for a model", "Ceiling, for two groups"),
        "no comparisons": ("This study compares no maps", "Is this value high?"),
        "one participant": ("one participant’s results", "Were there enough viewers?"),
        "one scene": ("One scene gives no interval", "metrics clearly beat"),
        "no resamples": ("resamples is 0", "metrics clearly beat"),
        "all excluded": ("Every trial is excluded", "metrics clearly beat"),
    }[name]
    assert says in text
    assert "No estimate No session has an answer to the question glasses." in text
    assert omits not in text
    assert not re.search(r"\b(nan|NaN|None|inf)\b|<NA>|[Ss]imulated|confounded", text)
    assert "no samples or calibration" in text


def test_osie_claims_nothing_that_its_file_does_not_say(osie):
    page = Page(osie)
    assert "15 of 15 participants 300 of 300 trials 20 scenes" in page.text
    assert "recorded elsewhere and imported" in page.text
    assert "this table leaves out" not in page.text
    text = (osie.folder / "manuscript" / "methods.txt").read_text(encoding="utf-8")
    for invented in (
        "cross",
        "calibrated on",
        "detected with",
        "median of",
        "% data loss",
        "unknown",
    ):
        assert invented not in text


def test_a_models_boxes_that_serve_as_areas_are_drawn(tmp_path):
    free_viewing(tmp_path, 1, ["s01"], comparisons=False)
    (tmp_path / "boxes.csv").write_text("scene,x,y,w,h,label\ns01,10,20,30,40,bus\n")
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["models"]["mine"] = {"kind": "boxes", "path": "boxes.csv", "source": "Mine"}
        protocol["analysis"]["areas"] = {"model": "mine", "model_tag": "vehicles"}
    ring = [[10, 20], [40, 20], [40, 60], [10, 60]]
    assert Page(analyze(tmp_path)).scene(0)["outlines"] == [{"name": "bus 1", "rings": [ring]}]


def test_a_study_of_plain_images_is_not_told_about_modalities(odd):
    page = Page(odd[1])
    assert not re.search("modalit|rgb|paper", page.text, re.IGNORECASE)
    assert {trial["title"] for trial in page.scene(0)["trials"]} == {"free_viewing"}


def test_counts_and_maps_are_named_by_the_studys_own_tags_and_conditions(tmp_path):
    study = two_scenes(tmp_path, statistics={"resamples": 19})
    perch = Box(left_px=5, top_px=5, width_px=20, height_px=20)
    birds = {"s01": [perch] * 2, "s02": [perch] * 5}
    scenes = {name: study.scenes[name].with_boxes("birds", each) for name, each in birds.items()}
    write_scenes(study.stimuli_folder, scenes)
    with editing(study.protocol_file) as protocol:
        protocol["tasks"]["counting"]["counts"] = "birds"
        protocol["comparisons"] = {
            "Glasses": {
                side: {"task": "counting", "answer_glasses": answer}
                for side, answer in (("a", "yes"), ("b", "no"))
            },
            "Tasks": {"a": {"task": "counting"}, "b": {"task": "free_viewing"}},
        }
    study = Study.open(tmp_path)
    for n, glasses in enumerate(("yes", "no")):
        add_viewers(study, 1, seed=n, prefix=glasses, answers={"glasses": glasses})
    with (study.sessions_folder / "no1" / "events.jsonl").open("a") as events:
        events.write(event_line(1, 10**8, "response", trial=2, count=4))
    results = analyze(study)
    answered = results.trials.dropna(subset="response")
    assert answered[["true_count", "count_error"]].to_numpy().tolist() == [[5, -1]]
    page = Page(results)
    assert "“counting” were scored against the number of areas with the tag “birds”" in page.text
    scene = page.scene(0)
    pairs = {
        row["comparison"]: [scene["maps"][place]["title"] for place in row["pair"]]
        for row in scene["scores"]
    }
    assert pairs == {
        "Glasses": ["counting, answer_glasses = yes", "counting, answer_glasses = no"],
        "Tasks": ["counting", "free_viewing"],
    }
