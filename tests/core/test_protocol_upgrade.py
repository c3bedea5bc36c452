"""What a protocol of format 1 took for granted is stated when it is read."""

import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.protocols.load import load_protocol
from gazelab.protocols.schema.protocol import FORMAT
from gazelab.protocols.templates import template_text
from gazelab.protocols.upgrade import UPGRADES
from gazelab.study import Study

PAPER = "In each picture, Count the four-wheeled\nvehicles aloud: cars, trucks and buses."
LEAST = {
    "screen": {
        "width_px": 1920,
        "height_px": 1080,
        "width_mm": 528,
        "height_mm": 297,
        "distance_mm": 650,
    },
    "subsets": {"all": {"scenes": ["s01"]}},
    "groups": {"A": {"look": ["all"]}},
    "tasks": {"look": {"duration_s": 1}},
}


def load(folder, number, **sections):
    text = yaml.safe_dump(
        {"Format": number} | sections | {k: v for k, v in LEAST.items() if k not in sections},
        sort_keys=False,
    )
    (path := folder / "protocol.yaml").write_text(text, "utf-8")
    protocol = load_protocol(path)
    assert path.read_text("utf-8") == text
    return protocol


def test_every_earlier_format_has_its_upgrade():
    assert len(UPGRADES) == FORMAT - 1


@pytest.mark.parametrize(
    ("number", "task", "counts"),
    [
        (1, {"Response": "Count", "INSTRUCTIONS": PAPER}, "vehicles"),
        (1, {"response": "count", "instructions": PAPER, "Counts": None}, None),
        (1, {"response": "count", "instructions": "Count the people, not the vehicles."}, None),
        (1.0, {"response": "count", "instructions": PAPER}, "vehicles"),
        (1, {"instructions": PAPER}, None),
        (2, {"response": "count", "instructions": PAPER}, None),
        (2, {"Response": "Count", "Counts": "People"}, "people"),
    ],
)
def test_only_format_1_counts_vehicles_without_saying_so(tmp_path, number, task, counts):
    protocol = load(tmp_path, number, tasks={"look": {"duration_s": 1, **task}})
    assert protocol.tasks["look"].counts == counts


@pytest.mark.parametrize(
    ("number", "question", "bounds"),
    [
        (1, {"Kind": "Number"}, (0, 120)),
        (1, {"kind": "number", "Min": None}, (0, 120)),
        (1, {"kind": "number", "min": 18}, (18, None)),
        (1, {"kind": "text"}, (None, None)),
        (2, {"kind": "number"}, (None, None)),
    ],
)
def test_only_format_1_bounds_an_age_without_saying_so(tmp_path, number, question, bounds):
    questions = {"age": {"Text": "Age in years ", **question}}
    age = load(tmp_path, number, questions=questions).questions["age"]
    assert (age.min, age.max) == bounds


@pytest.mark.parametrize(("typed", "left_out"), [("No", ("vehicles",)), (True, ())])
def test_switching_vehicles_off_leaves_their_tag_out(tmp_path, typed, left_out):
    areas = load(
        tmp_path, 1, Analysis={"Areas": {"Vehicles": typed, "margin_deg": 1}}
    ).analysis.areas
    assert (areas.leave_out, areas.margin_deg) == (left_out, 1)


@pytest.mark.parametrize(
    ("number", "typed", "message"),
    [(1, "maybe", "found 'maybe'. Write true or false"), (2, False, "leave_out: [vehicles]")],
)
def test_a_switch_that_cannot_be_read_is_named(tmp_path, number, typed, message):
    where = re.escape("line 4, analysis.areas.vehicles: ")
    with pytest.raises(GazelabError, match=f"{where}.*{re.escape(message)}"):
        load(tmp_path, number, analysis={"areas": {"vehicles": typed}})


def test_the_paper_s_template_states_what_stored_sessions_are_given(tmp_path):
    (path := tmp_path / "protocol.yaml").write_text(template_text("paper"), "utf-8")
    stated = load_protocol(path)
    given_ = Study.open(Path(__file__).parents[1] / "stored" / "format-1").sessions()[0].protocol
    assert given_.box_labels == stated.box_labels
    assert given_.tasks["counting"].counts == stated.tasks["counting"].counts == "vehicles"


def test_a_protocol_of_plain_images_knows_no_vehicles(tmp_path):
    protocol = load(tmp_path, 2)
    assert (protocol.box_tag, protocol.subsets["all"].modality) == (None, "rgb")


KEYS = ["areas", "vehicles", "Vehicles", "look", "text", "kind", "response", "instructions"]
junk = st.recursive(
    st.none() | st.sampled_from(["", "count", "number", "Age in years", PAPER]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=100)
@given(st.sampled_from(["questions", "analysis", "box_labels"]), junk, junk)
def test_a_damaged_protocol_gets_a_message(tmp_path_factory, section, value, task):
    task = task | {"cross_s": "long"} if isinstance(task, dict) else task  # It may need no key.
    with pytest.raises(GazelabError, match=r"protocol\.yaml, line \d+, tasks\.look"):
        load(tmp_path_factory.mktemp("protocol"), 1, tasks={"look": task}, **{section: value})
