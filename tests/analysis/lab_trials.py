"""Sessions of trials with steps, variables and responses, whose gaze is known."""

import numpy as np
from frozendict import frozendict

from gazelab.geometry import Rect
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.columns import write_columns
from gazelab.session.events import event_line
from gazelab.session.folder import new_session
from gazelab.session.info import Device, SessionInfo
from gazelab.session.trial_events import events_of
from gazelab.session.trials import PlacedImage, Presentation, Response, StepOnset, Trial

SCREEN = Rect(0, 0, 1920, 1080)
LEFT, RIGHT = Rect(100, 240, 800, 600), Rect(1220, 390, 400, 300)
ON_LEFT, ON_RIGHT, BETWEEN, LOST = (500, 540), (1420, 540), (960, 540), (np.nan, np.nan)
_TRIAL_US = 6_000_000


def at_us(number, time_s=0):
    """A time from the onset of a trial."""
    return number * _TRIAL_US + round(time_s * 1e6)


def shown(number, scene, rect=SCREEN, duration_s=2, *, after_s=0, **more):
    image = ImageId(scene, "rgb") if scene else NO_IMAGE
    times_us = at_us(number, after_s), at_us(number, after_s + duration_s)
    return Presentation(PlacedImage(image, rect), *times_us, **more)


def pair(number, left="s01", right="s02"):
    return shown(number, left, LEFT, name="left"), shown(number, right, RIGHT, name="right")


def answer(number, value, rt_s, correct=None, *, kind="key", name="", after_s=0):
    rt_us = None if value is None else round(rt_s * 1e6)
    return Response(kind, value, at_us(number, after_s + rt_s), "participant", name, rt_us, correct)


def trial(number, presentations, *responses, practice=False, task="free_viewing", **variables):
    kind = "text" if presentations[0].stimulus.image == NO_IMAGE else "show"
    steps = StepOnset("cross", at_us(number, -1)), StepOnset(kind, at_us(number))
    variables = frozendict(variables, task=task)
    return Trial(tuple(presentations), variables, responses, number, practice=practice, steps=steps)


def add_trials(study, participant, trials, looks=None, **info):
    """`looks` gives a trial's (time from its onset, place). Otherwise the gaze is at the centre."""
    images = [each.stimulus.image for one in trials for each in one.presentations]
    settings = {
        "group": next(iter(study.protocol.groups)),
        "source": "human",
        "status": "complete",
        "screen": study.protocol.screen.geometry,
        "device": Device(model="test", rate_hz=100),
        "stimulus_hashes": study.stimulus_hashes(images),
    }
    info = SessionInfo(participant=participant, **settings | info)
    moves = []
    for one in trials:
        own = [(-1, BETWEEN), *(looks or {}).get(one.number, ())]
        moves += [(at_us(one.number, time_s), *place) for time_s, place in own]
    start_us, x_px, y_px = np.array(moves).T
    time_us = np.arange(int(start_us[0]), at_us(trials[-1].number, 5), 10_000)
    look = np.searchsorted(start_us, time_us, "right") - 1
    columns = {"run": np.ones(len(time_us), int), "system_time_us": time_us}
    columns |= {"left_x_norm": x_px[look] / 1920, "left_y_norm": y_px[look] / 1080}
    with new_session(study.sessions_folder, info, study.protocol_file) as folder:
        lines = (event_line(**event) for event in events_of(trials))
        (folder / "events.jsonl").write_text("".join(lines), encoding="utf-8")
        write_columns(folder / "gaze.tsv", columns)
