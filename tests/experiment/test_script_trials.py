"""What a script's flips and calls come to, with no window."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.experiment.markers.sender import Markers
from gazelab.experiment.own_script.script_trials import ScriptTrials
from gazelab.experiment.screens.views import Stimulus
from gazelab.geometry import Rect, Screen
from gazelab.protocols.schema.markers import MarkerSettings
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.event_fields import is_sound
from gazelab.session.events import event_line
from gazelab.session.trial_events import trials_of
from gazelab.session.trials import Response

LEFT, RIGHT = (
    Stimulus(ImageId(name, "rgb"), None, Rect(left_px, 0, 400, 300), name=name)
    for name, left_px in (("left", 0), ("right", 500))
)


class Script(ScriptTrials):
    def __init__(self):
        self.events = []
        markers = Markers(MarkerSettings(lsl={"name": "only logged"}))
        markers.log = self.write
        super().__init__(self.write, markers, Screen(1000, 800, 400, 320, 600))

    def write(self, event, *, time_us, **fields):
        self.events.append(json.loads(event_line(1, time_us, event, **fields)))
        assert is_sound(self.events[-1])

    def trial(self, now_us=0, has_images=True):
        self.end(now_us)
        self.begin({"task": "t"}, practice=False, has_images=has_images)

    def spans(self):
        return [
            [(p.stimulus.image.scene, p.onset_us, p.offset_us) for p in trial.presentations]
            for trial in trials_of(self.events)
        ]


@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from([LEFT, RIGHT]))), max_size=12))
def test_presentations_cover_just_the_flips_that_showed_their_image(frames):
    script, expected = Script(), set()
    script.trial()
    for flip, (new_trial, shown) in enumerate(frames, 1):
        if new_trial:
            script.trial(flip)
        script.flipped(flip, list(shown))
        expected |= {(script.begun, each.name, flip) for each in shown}
    script.end(end := len(frames) + 1)
    script.flipped(end, [])
    found = [
        (trial.number, each.name, flip)
        for trial in trials_of(script.events)
        for each in trial.presentations
        if each.stimulus.image != NO_IMAGE
        for flip in range(each.onset_us, each.offset_us)
    ]
    assert sorted(found) == sorted(expected)


def test_a_response_is_timed_from_the_latest_image_or_mark():
    script = Script()
    script.trial()
    script.flipped(1000, [])
    script.flipped(2000, [LEFT])
    script.flipped(2100, [LEFT])
    script.respond(Response("key", "f", 2500, "participant"))
    script.mark("question", 42)
    script.flipped(3000, [])
    script.respond(Response("rating", 5, 3900, "participant", rt_us=700))
    script.respond(Response("key", None, 4000, "participant", rt_us=1))
    (trial,) = trials_of(script.events)
    assert [(r.time_us, r.rt_us) for r in trial.responses] == [
        (2500, 500),
        (3700, 700),
        (4000, None),
    ]
    assert [(s.name, s.onset_us) for s in trial.steps] == [
        ("", 1000),
        ("", 2000),
        ("question", 3000),
    ]
    codes = [(e["code"], e["time_us"]) for e in script.events if e["event"] == "marker"]
    assert {(4, 2000), (42, 3000)} <= set(codes)


@pytest.mark.parametrize(("flips", "rt_us"), [([1000], 1500), ([1000, 2000], None)])
def test_without_an_image_or_a_mark_only_a_single_flip_is_an_onset(flips, rt_us):
    script = Script()
    script.trial(has_images=False)
    for flip_us in flips:
        script.flipped(flip_us, [])
    response = script.respond(Response("key", "f", 2500, "participant"))
    assert (response.time_us, response.rt_us) == (2500, rt_us)


def test_a_trial_that_shows_no_image_presents_the_screen_and_keeps_its_response():
    script = Script()
    script.trial(has_images=False)
    script.flipped(100, [])
    script.trial(150)
    script.flipped(200, [])
    script.respond(Response("key", "f", 230, "participant"))
    script.end(250)
    assert script.spans() == [[("(screen)", 100, 200)], [("(screen)", 200, 250)]]
    assert trials_of(script.events)[1].answer("key") == "f"


@pytest.mark.parametrize("ended", [False, True])
def test_only_a_trial_that_had_not_ended_is_interrupted(ended):
    script = Script()
    script.trial()
    script.flipped(100, [LEFT])
    if ended:
        script.end(150)
    script.cut_short(200)
    assert script.spans() == [[("left", 100, 200)]]
    assert trials_of(script.events)[0].interrupted != ended


def test_a_response_needs_a_trial_that_has_shown_something():
    script, key = Script(), Response("key", "f", 1, "participant")
    with pytest.raises(GazelabError, match=r"Call trial\(\) before respond"):
        script.respond(key)
    script.trial()
    with pytest.raises(GazelabError, match="Flip the window first"):
        script.respond(key)
