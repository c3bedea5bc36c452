"""How often the cluster test rejects, how often its bands cover, and whether MNE agrees.

python benchmarks/time_course_check.py null [STUDIES]
python benchmarks/time_course_check.py power [STUDIES]
python benchmarks/time_course_check.py bands [STUDIES]
python benchmarks/time_course_check.py mne       (needs the peers extra)
python benchmarks/time_course_check.py speed
"""

import sys
import time
from dataclasses import replace

import numpy as np
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from gazelab.analysis.time_course.bins import Stretches, binned
from gazelab.analysis.time_course.clusters import cluster_test
from gazelab.analysis.time_course.curves import Curves, band

BINS = 40
BUMP = np.exp(-0.5 * ((np.arange(BINS) - 20) / 5) ** 2)
STUDIES = {
    "within, other scenes in each level": ("nested", 24, 20),
    "within, counterbalanced": ("counterbalanced", 24, 20),
    "between": ("between", 24, 20),
    "between, 6 against 18": ("unbalanced", 24, 20),
    "within, 6 scenes": ("nested", 24, 6),
    "within, other scenes, 6 participants": ("nested", 6, 20),
    "within, counterbalanced, 6 participants": ("counterbalanced", 6, 20),
    "between, 6 participants": ("between", 6, 20),
    "between, 6 in each group": ("between", 12, 20),
}


def simulated(draw, design, participants, scenes, *, looks=False, effect=0.0):
    """Participants and scenes have curves of their own, and their own effects too.

    Trials end in the last third of the bins, and a tenth of the rest is lost.
    """

    def smooth(shape, sd, width):
        noise = gaussian_filter1d(draw.normal(size=(*shape, BINS)), width, mode="wrap")
        return noise * sd * np.sqrt(2 * np.sqrt(np.pi) * width)

    who, what = np.indices((participants, scenes)).reshape(2, -1)
    cell = {
        "nested": what % 2,
        "counterbalanced": (who + what) % 2,
        "between": who % 2,
        "unbalanced": (who % 4 > 0).astype(int),
    }[design]
    values = smooth(who.shape, 1, 2) + effect * BUMP * (cell == 0)[:, None]
    for index, count in ((who, participants), (what, scenes)):
        values += smooth((count,), 0.5, 4)[index] + smooth((count, 2), 0.25, 4)[index, cell]
    values = (values > 0.5).astype(float) if looks else values
    values[np.arange(BINS) >= draw.integers(2 * BINS // 3, BINS + 1, (len(who), 1))] = np.nan
    values[draw.random(values.shape) < 0.1] = np.nan
    return Curves(values, who, what, cell)


def rejects(curves, draw):
    return any(each.p_value <= 0.05 for each in cluster_test(curves, (1, -1), 199, draw).clusters)


def percent(judge, studies, settings, **options):
    draw = np.random.default_rng(1)
    found = [judge(simulated(draw, *settings, **options), draw) for _ in range(studies)]
    return f"{100 * np.mean(found):6.1f}"


def rates(studies, effect):
    print("Per cent rejected, for a size and for looks")
    for name, settings in STUDIES.items():
        found = (percent(rejects, studies, settings, looks=n, effect=effect) for n in (False, True))
        print(f"{name:42}", *found, flush=True)
    name, settings = next(iter(STUDIES.items()))
    ignored = percent(
        lambda curves, draw: rejects(replace(curves, item=0 * curves.item), draw),
        studies,
        settings,
        effect=effect,
    )
    print(f"{name}, with the scenes ignored: {ignored}")


def coverage(studies):
    def covered(curves, _):
        _, low, high, *_ = band(curves, 1, 0.95)
        return ((low <= 0) & (high >= 0))[: 2 * BINS // 3].mean()

    for name, settings in STUDIES.items():
        print(f"{name:42}", percent(covered, studies, settings), flush=True)


def against_mne():
    """On participants' curves, since MNE's test knows no scenes."""
    from functools import partial

    import mne

    draw, same, masses, p_values = np.random.default_rng(1), [], [], []
    options = {"n_permutations": 10_000, "tail": 0, "rng": 1, "verbose": "error"}
    for number in range(50):
        a, b = gaussian_filter1d(draw.normal(size=(2, 20, BINS)), 2)
        a += draw.uniform(0, 0.5) * BUMP
        if within := number % 2:
            threshold = stats.t.ppf(0.975, 19)
            t, found, p, _ = mne.stats.permutation_cluster_1samp_test(a - b, threshold, **options)
        else:
            welch = partial(mne.stats.ttest_ind_no_p, equal_var=False)
            t, found, p, _ = mne.stats.permutation_cluster_test(
                [a, b], stats.t.ppf(0.975, 38), stat_fun=welch, **options
            )
        runs = (np.arange(BINS)[each] for each in found)
        theirs = {(r[0], r[-1] + 1): (t[r].sum(), own) for r, own in zip(runs, p, strict=True)}
        rows = np.arange(40)
        curves = Curves(np.vstack([a, b]), rows % 20 if within else rows, 0 * rows, rows // 20)
        ours = {each[:2]: each for each in cluster_test(curves, (1, -1), 9999, draw).clusters}
        same.append(ours.keys() == theirs.keys())
        masses += [abs(ours[key].mass - theirs[key][0]) for key in ours.keys() & theirs.keys()]
        p_values += [(ours[key].p_value, theirs[key][1]) for key in ours.keys() & theirs.keys()]
    ours, theirs = np.array(p_values).T
    print(f"MNE {mne.__version__}: the same clusters in {sum(same)} of {len(same)} data sets")
    print(f"{len(masses)} clusters, whose masses differ by at most {max(masses):.1e}")
    apart, verdicts = abs(ours - theirs), np.sum((ours <= 0.05) == (theirs <= 0.05))
    print(f"p differs by {np.median(apart):.4f} (median), {apart.max():.4f} at most")
    print(f"{verdicts} lie on the same side of 0.05")


def speed():
    """100 participants by 200 trials of 5 s, from the pupil's steps to bands and clusters."""
    draw, steps = np.random.default_rng(1), 200
    who, what = np.indices((100, 200)).reshape(2, -1)
    row, step = np.indices((len(who), steps)).reshape(2, -1)
    values = draw.normal(size=len(row)) + 0.1 * (what[row] % 2)
    started = time.process_time()
    stretches = Stretches(row, step * 0.025, (step + 1) * 0.025, values)
    curves = Curves(binned(stretches, len(who), range(100), 0.05), who, what, what % 2)
    band(curves, 0, 0.95), band(curves, 1, 0.95), cluster_test(curves, (1, -1), 1999, draw)
    print(f"{time.process_time() - started:.1f} s of processor time")


if __name__ == "__main__":
    job, studies = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1000
    {
        "null": lambda: rates(studies, 0),
        "power": lambda: rates(studies, 0.8),
        "bands": lambda: coverage(studies),
        "mne": against_mne,
        "speed": speed,
    }[job]()
