"""Whatever is typed for steps and groups loads and can be planned, or is refused in words."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.protocols.schedule import scheduled_trials
from gazelab.protocols.schema.steps import KINDS
from tests.protocols.designs import load

WORDS = st.sampled_from(
    [None, "", " ", "1", "0", "-1", "1e308", "f", "yes", "{a}", "{b}", "s01", "t"]
)
NAMES = st.sampled_from(
    ["a", "t", "scene", "name", "text", "x_deg", "tasks", "variables", "answers"]
)
VALUES = st.recursive(
    WORDS, lambda v: st.lists(v, max_size=2) | st.dictionaries(NAMES, v, max_size=2), max_leaves=4
)
USUAL = {"show": {"scene": "s01"}, "text": {"text": "a"}, "rating": {"question": "a"}}


@st.composite
def steps(draw):
    kind = draw(st.sampled_from(list(KINDS)))
    own = draw(st.dictionaries(st.sampled_from(list(KINDS[kind].model_fields)), VALUES, max_size=2))
    return {kind: {"duration_s": "1", **USUAL.get(kind, {}), **own}}


@settings(max_examples=200, deadline=None, derandomize=True)
@given(steps=st.lists(steps() | VALUES, min_size=1, max_size=2), group=st.just("t") | VALUES)
def test_no_setting_gives_a_traceback(tmp_path_factory, steps, group):
    tasks = {"t": {"trials": "t.csv", "steps": steps}}
    text = f"tasks: {json.dumps(tasks)}\ngroups: {json.dumps({'A': group})}"
    try:
        protocol = load(tmp_path_factory.getbasetemp(), text, t="a,b,modality\n1,,\nx,2,event")
    except GazelabError as error:
        problems = getattr(error, "problems", [str(error)])
        assert all("protocol.yaml" in each for each in problems)
    else:
        assert len(scheduled_trials(protocol, "A", 1)) % 2 == 0
