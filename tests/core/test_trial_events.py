import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId
from gazelab.session.events import EVENTS_FILE, event_line, read_events
from gazelab.session.info import read_info
from gazelab.session.trial_events import events_of, trials_of
from gazelab.session.trials import PlacedImage, Presentation, Response, StepOnset, Trial
from gazelab.upgrade import upgraded
from tests.stored.test_pinned_numbers import STORED

names, times_us = st.text("aé \n", min_size=1, max_size=3), st.integers(0, 10**12)
angles_deg = st.none() | st.floats(0, 9)
presentations = st.builds(
    Presentation,
    st.builds(PlacedImage, st.builds(ImageId, names, names), st.just(Rect(0, -5, 80.5, 60))),
    times_us,
    times_us,
    st.booleans(),
    angles_deg,
    st.none() | st.integers(1, 500),
    name=st.just("") | names,
    longest_s=angles_deg,
)
responses = st.builds(
    Response, st.just("count"), st.none() | st.integers(0, 99), times_us
) | st.builds(
    Response,
    st.sampled_from(["key", "click", "text"]),
    st.none() | names,
    times_us,
    name=names,
    rt_us=st.none() | times_us,
    correct=st.none() | st.booleans(),
    place_px=st.none() | st.just((3.5, 0.0)),
)
trials = st.builds(
    Trial,
    st.lists(presentations, min_size=1, max_size=3).map(tuple),
    st.fixed_dictionaries({"task": names}, optional={"target": names}),
    st.lists(responses, max_size=2).map(tuple),
    run=st.integers(1, 3),
    eyes=st.sampled_from([None, ("left",), ("left", "right")]),
    accuracy_deg=angles_deg,
    calibration_concerns=st.lists(names, max_size=2).map(tuple),
    practice=st.booleans(),
    steps=st.lists(st.builds(StepOnset, names, times_us, names), max_size=3).map(tuple),
)


@given(st.lists(trials, max_size=4))
def test_trials_come_back_from_their_events(tmp_path_factory, written):
    written = [replace(trial, number=number) for number, trial in enumerate(written, 1)]
    folder = tmp_path_factory.mktemp("session")
    lines = "".join(event_line(**event) for event in events_of(written))
    (folder / EVENTS_FILE).write_bytes(lines.encode())
    assert trials_of(read_events(folder)) == written


def test_upgrades_run_in_order_from_the_format_that_was_found(tmp_path):
    upgrades = [lambda text: f"{text}2", lambda text: f"{text}3"]
    results = [upgraded("", found, upgrades, tmp_path) for found in (1, "2", 3, 0, "one", None)]
    assert results == ["23", "3", "", "", "", ""]
    with pytest.raises(GazelabError, match="has format 4, and this gazelab reads up to format 3"):
        upgraded("", 4, upgrades, tmp_path)


def test_a_session_of_format_1_loses_only_its_fingerprints():
    folder = STORED / "format-1-imported-samples" / "sessions" / "P01"
    stored = json.loads((folder / "session.json").read_text())
    for run in stored["imported"]["runs"]:
        del run["fingerprint"]
    found = read_info(folder).model_dump(mode="json", exclude_unset=True)
    assert found == stored | {"format": 2}
