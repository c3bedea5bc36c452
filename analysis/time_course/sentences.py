"""Time courses in words, from the rows of clusters.csv."""

import pandas as pd

from gazelab.analysis.effects.measurements import SHARE
from gazelab.analysis.time_course.clusters import FORMING_P
from gazelab.protocols.schema.time_course import TimeCourseSettings


def time_course_methods(
    settings: TimeCourseSettings, clusters: pd.DataFrame, *, has_clips: bool = False
) -> str:
    """For a methods section. Empty if no course was tested."""
    tested = clusters[clusters["design"].notna()] if len(clusters) else clusters
    if tested.empty:
        return ""
    zero = " or the ".join(
        dict.fromkeys(tested["align"].replace("appearance", "area's appearance"))
    )
    parts = [
        f"Time courses were taken in bins of {1000 * settings.bin_s:g} ms from the {zero}.",
        "The share of looks was the time in fixations on the area, divided by the time in "
        "any fixation." * bool((tested["unit"] == SHARE).any()),
        "In clips, pursuits counted as fixations did, and only while the area was visible."
        * (has_clips and bool((tested["unit"] == SHARE).any())),
        "A trial counted only in the bins in which it had data, and trials were averaged within "
        "participants first.",
        "Levels were compared by a cluster permutation test (Maris and Oostenveld, 2007), in which "
        f"neighbouring bins with a two-sided p below {FORMING_P:g} formed a cluster, and its sum "
        f"of t was compared with the largest in each of {settings.permutations:,} permutations.",
        "The t included the variance between stimuli, and a cluster's p was the larger of those "
        "from relabelling participants and from relabelling stimuli."
        * bool((tested["n_items"] > 1).any()),
        f"The p values were corrected over the {tested['effect'].nunique()} courses by "
        "Bonferroni's method." * (tested["effect"].nunique() > 1),
        "Such a test shows that the levels differ, but not when they begin to differ.",
    ]
    return " ".join(filter(None, parts))
