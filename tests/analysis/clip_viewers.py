"""Studies of clips whose viewers share a moving target, a place, or only a centre bias."""

import numpy as np

from tests.studies import add_session
from tests.videos import dot_clip, make_clip_study

LENGTH_S, STEP_S, SIZE_PX = 4, 0.1, np.array([160, 120])
TASKS, CENTRE, OTHER_TASKS = "RGB: TD vs BU", "RGB: BU vs Itti-Koch", "Event: TD vs BU"


def small_clip_study(folder, clips_each=2, resamples=99, edit=lambda protocol: None):
    """The paper's design on clips that look 11 degrees wide. Its model is the centre bias."""

    def design(protocol):
        for subset in protocol["subsets"].values():
            subset["scenes"] = subset["scenes"][:clips_each]
        for name in set(protocol["comparisons"]) - {TASKS, CENTRE, OTHER_TASKS}:
            del protocol["comparisons"][name]
        del protocol["effects"]
        protocol["contrasts"] = {"Alike": {"higher": TASKS, "lower": OTHER_TASKS}}
        protocol["models"]["itti_koch"]["kind"] = "centre-bias"
        protocol["screen"]["distance_mm"] = 2000
        protocol["analysis"]["sigma_deg"] = 0.7
        protocol["analysis"]["statistics"]["resamples"] = resamples
        edit(protocol)

    return make_clip_study(folder, lambda path: dot_clip(path, LENGTH_S, 10), edit=design)


def add_viewers(study, *what, **how):
    for number, looks in enumerate(viewers_of(study, *what, **how)):
        add_session(study, f"p{number}", "ABCD"[number % 4], looks, source="simulated")


def viewers_of(study, shared, seed, viewers=4, cut_short=False):
    """Each one's `looks`. They differ in calibration error, scatter and pull to the centre.

    With `cut_short`, half of the counting trials end early, as a response would end them.
    """
    rng, time_s = np.random.default_rng(seed), np.arange(0, LENGTH_S, STEP_S) + STEP_S / 2
    corners = {scene: rng.uniform(0.1, 0.9, (3, 2)) for scene in study.scenes}
    appeal = {scene: rng.uniform(0.5, 1) for scene in study.scenes}

    def target(scene):
        moments_s = np.linspace(0, LENGTH_S, 3)
        when_s = time_s * (shared == "target")
        return np.column_stack([np.interp(when_s, moments_s, axis) for axis in corners[scene].T])

    for _ in range(4 * viewers):
        error, scatter, pull = rng.normal(0, 0.025, 2), rng.uniform(0.02, 0.06), rng.beta(2, 6)

        def looks(seen, error=error, scatter=scatter, pull=pull):
            # Looks last for about half a second, and so reach across the windows' edges.
            look = np.cumsum(rng.random(len(time_s)) < STEP_S / 0.5)
            follows = rng.random(look[-1] + 1) < (1 - pull) * appeal[seen.scene]
            follows &= shared != "centre"
            on_target = target(seen.scene) + rng.normal(0, scatter, (len(follows), 2))[look]
            elsewhere = rng.normal(0.5, 0.13, (len(follows), 2))[look]
            at = (np.where(follows[look, None], on_target, elsewhere) + error).clip(0.01, 0.98)
            ended = cut_short and seen.task == "counting" and rng.random() < 0.5
            steps = rng.integers(10, len(time_s)) if ended else len(time_s)
            return np.column_stack([at * SIZE_PX, np.full(len(at), STEP_S)])[:steps]

        yield looks
