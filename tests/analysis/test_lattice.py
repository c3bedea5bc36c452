"""The short cuts of the statistics, each against the long way."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from gazelab.analysis import binarise, metrics
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.statistics.intervals import BOOTSTRAP_STEP, Bootstrap
from gazelab.analysis.statistics.lattice_agreement import AgreementOnLattice
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling import influences, turns, weighted
from gazelab.analysis.statistics.resampling_lattice import lattice_for, viewer_maps
from gazelab.protocols.schema.analysis import AnalysisSettings, Binarise
from gazelab.protocols.schema.conditions import Condition

GRID, SIGMA_PX = (300, 400), 12
SIDES = Condition(task="a"), Condition(task="b")


def pair_of(seed):
    """Six viewers a side, with unequal numbers of fixations on the same few places."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(0.15, 0.85, (6, 2)) * GRID

    def side(name):
        viewer = rng.permutation(np.repeat(range(6), rng.integers(8, 16, 6)))
        y, x = (rng.choice(places, len(viewer)) + rng.normal(0, 14, (len(viewer), 2))).T
        names, weight = tuple(f"{name}{n}" for n in range(6)), rng.gamma(4, 0.1, len(viewer))
        inside = x.clip(0, GRID[1] - 1), y.clip(0, GRID[0] - 1)
        return HumanMap(GRID, GRID, names, viewer, *inside, weight, np.full((len(x), 2), SIGMA_PX))

    return MapPair("", str(seed), SIDES, side("a"), side("b"))


PAIRS = [pair_of(seed) for seed in range(16)]


def lattice_of(pairs, **rule):
    return lattice_for({SIDES[0]: {pair.scene: pair.first for pair in pairs}}, Binarise(**rule))


def test_coarse_nodes_serve_only_many_scenes_and_large_masks():
    assert lattice_of(PAIRS) == ((50, 67), (32, 42))
    for lattice in lattice_of(PAIRS[1:]), lattice_of(PAIRS, share=0.3):
        assert lattice.coarse == lattice.fine


@pytest.mark.parametrize("corner_px", [(0, 0), (146, 196)])
def test_gaze_that_stays_in_one_place_is_not_scored_on_coarse_nodes(corner_px):
    def gathered(human):
        y, x = (np.array([human.y_px, human.x_px]).T / GRID * SIGMA_PX + corner_px).T
        return replace(human, x_px=x, y_px=y)

    lattice = lattice_of([replace(pair, first=gathered(pair.first)) for pair in PAIRS])
    assert lattice.coarse == lattice.fine


def test_each_viewers_map_is_their_own_heatmap():
    human = PAIRS[0].first
    for viewer, found in enumerate(viewer_maps([human], GRID)):
        expected = replace(human, weight=human.weight * (human.viewer == viewer)).load().ravel()
        np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-4)


@pytest.mark.parametrize("window", ["gaussian", "whole"])
def test_the_coarse_lattice_gives_the_mean_scores_of_all_the_pixels(window):
    settings, errors = AnalysisSettings(ssim_window=window), []
    for pair in PAIRS:
        maps = [human.load() for human in pair.humans]
        kinds = {"continuous": maps, "binary": list(map(binarise, maps))}
        exact = {kind: metrics.compare(*two, window=window) for kind, two in kinds.items()}
        scorer = AgreementOnLattice(pair.humans, lattice_of(PAIRS), settings)
        found = weighted(pair, scorer, np.ones((1, 12)), pytest.fail)[0]
        errors.append(found - [exact[kind][metric] for kind, metric in AGREEMENT])
    assert abs(np.mean(errors, 0)).max() < 0.01


def test_influences_give_the_bootstrap_that_scoring_each_resample_gives():
    bootstrap = Bootstrap({name: name[0] for name in PAIRS[0].viewers}, 60, 0)
    short, long = np.zeros((2, 60, len(AGREEMENT)))
    for pair in PAIRS[:8]:
        scorer = AgreementOnLattice(pair.humans, lattice_of(PAIRS), AnalysisSettings())
        scores = influences(pair, scorer, pytest.fail)
        short += bootstrap.changes(pair.viewers_by_side, scores[1:])
        drawn = weighted(pair, scorer, bootstrap.weights(pair.viewers), pytest.fail)
        long += (drawn - scores[0]) / BOOTSTRAP_STEP
    assert short.std(0) == pytest.approx(long.std(0), rel=0.25)
    cc = AGREEMENT.index(("continuous", "cc"))
    assert np.corrcoef(short[:, cc], long[:, cc])[0, 1] > 0.9


@pytest.mark.parametrize("scenes", [1, 100, 333, 700, 9000])
def test_scenes_share_out_the_shuffles_evenly(scenes):
    shares = turns(scenes, 40, enough=4000)
    used = Counter(shuffle for own in shares for shuffle in set(own))
    assert set(used) == set(range(40))
    assert max(used.values()) - min(used.values()) <= 1
    assert min(4000, 40 * scenes) <= used.total() < 4000 + scenes
