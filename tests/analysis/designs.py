"""Studies with two scenes and known fixations."""

import numpy as np

from tests.studies import add_session, make_study

HUMAN_ROW = "Looking vs counting"


def two_scenes(folder, size=(160, 120), scenes=("s01", "s02"), **analysis):
    """Group A looks at the scenes and group B counts in them."""

    def edit(protocol):
        protocol["tasks"]["counting"] = {"duration_s": 5, "response": "count", "counts": "vehicles"}
        protocol["subsets"]["pictures"]["scenes"] = list(scenes)
        protocol["groups"] = {"A": {"free_viewing": ["pictures"]}, "B": {"counting": ["pictures"]}}
        looking, counting = ({"task": task, "modality": "rgb"} for task in protocol["tasks"])
        protocol["comparisons"] = {
            HUMAN_ROW: {"a": looking, "b": counting},
            "Centre": {"a": {"model": "centre_bias", "modality": "rgb"}, "b": dict(looking)},
        }
        protocol["analysis"]["statistics"]["resamples"] = 99
        protocol["analysis"].update(analysis)

    return make_study(folder, "free-viewing", size, edit)


def add_viewers(study, viewers=3, seed=0, prefix="p", **info):
    """Viewers of both groups, who look at random around a few places in each scene."""
    rng = np.random.default_rng(seed)
    spots = {scene: rng.uniform(0.15, 0.85, (4, 2)) for scene in study.scenes}

    def looks(cell):
        at = rng.choice(spots[cell.scene], 12) + rng.normal(0, 0.05, (12, 2))
        return np.column_stack(
            [at * study.scenes[cell.scene].shape[::-1], rng.uniform(0.1, 0.5, 12)]
        )

    for number in range(2 * viewers):
        add_session(study, f"{prefix}{number}", "AB"[number % 2], looks, **info)
    return study
