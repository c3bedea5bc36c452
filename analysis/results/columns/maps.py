"""The tables that compare heatmaps."""

from gazelab.analysis.results.columns.description import (
    COUNT,
    DEGREES,
    NO_UNIT,
    PROBABILITY,
    SECONDS,
    SHARE,
    TEXT,
    YES_OR_NO,
    Column,
    Table,
    some,
)

_OF_METRIC = "the metric's"

KEYS = {
    "comparison": Column(TEXT, "The comparison's name in the protocol."),
    "scene": Column(TEXT, "The scene's id."),
    "maps": Column(
        TEXT,
        "Whether the `continuous` heatmaps were scored, or the `binary` ones, in which each pixel "
        "is attended or not.",
    ),
    "metric": Column(
        TEXT,
        "Which metric the row is about, by the name of its column in `comparisons.csv` or "
        "`predictions.csv`.",
    ),
    "n_scenes": Column(COUNT, "The scenes that have a score."),
}
CONDITION = {
    "task": Column(TEXT, "The task of the viewers, if their side of the comparison names one."),
    "condition": Column(
        TEXT, "Which viewers these are, as in `free_viewing, answer_expert = yes`."
    ),
    "modality": Column(TEXT, "The kind of image that the maps are of."),
}
AGREEMENT = {
    "ssim": Column(
        NO_UNIT,
        "The structural similarity of the two maps, from −1 to 1. On these five metrics, 1 means "
        "that the maps are the same. See docs/methods.md#metrics.",
    ),
    "cc": Column(NO_UNIT, "Pearson's correlation between the two maps, from −1 to 1."),
    "iou": Column(
        SHARE,
        "The overlap of the two binary maps, divided by all that either covers. It is always "
        "taken on binary maps.",
    ),
    "sim": Column(SHARE, "How much two maps have in common once each sums to 1."),
    "kls": Column(
        NO_UNIT, "1 minus the Jensen-Shannon divergence of the two maps in bits, from 0 to 1."
    ),
}
PREDICTION = {
    "nss": Column(
        "standard deviations",
        "How far the map lies above its own mean at the fixations. Chance is 0.",
    ),
    "auc_judd": Column(
        PROBABILITY,
        "How often the map is higher at a fixation than at another pixel. Chance is 0.5.",
    ),
    "sauc": Column(
        PROBABILITY,
        "The shuffled AUC: the same against the fixations on other scenes, so that a bias to the "
        "centre earns nothing. Chance is 0.5.",
    ),
    "kl": Column("nats", "The Kullback-Leibler divergence from the viewers' map. Lower is better."),
    "ig": Column(
        "bits per fixation",
        "The information gain over a baseline that is made of the other scenes' fixations. Chance "
        "is 0.",
    ),
}
VIEWERS = {
    "viewers_a": Column(COUNT, "The viewers of side `a`. It is empty for a model."),
    "viewers_b": Column(COUNT, "The viewers of side `b`. It is empty for a model."),
    "reason": Column(TEXT, "Why a score is missing."),
}
ESTIMATE = {
    "value": Column(_OF_METRIC, "The mean score over the scenes."),
    "low": Column(
        _OF_METRIC,
        "The lower end of its interval, which allows for other scenes and other participants.",
    ),
    "high": Column(_OF_METRIC, "The upper end of its interval."),
    "chance": Column(
        _OF_METRIC,
        "The score that maps of different scenes get. It keeps the bias to the centre, so a value "
        "has to be better than this to mean anything.",
    ),
    "chance_moments": Column(
        _OF_METRIC,
        "The score that maps of different moments of the same clip get. Only a study that "
        "compares clips has this column. See "
        "docs/attention-over-time.md#chance-ceiling-and-interval.",
    ),
    "ceiling": Column(
        _OF_METRIC,
        "The score to expect if both sides attended alike. For two groups of people, the viewers "
        "are split between the sides at random. For a model, one half of the viewers is set "
        "against the other.",
    ),
}
_SUMMARY = {
    **some(KEYS, "comparison", "maps", "n_scenes"),
    **AGREEMENT,
    "combined": Column(
        NO_UNIT,
        "The mean of the five metrics, each scaled from 0 for the table's worst row to 1 for its "
        "best. It only ranks the rows, and it changes when a row is added.",
    ),
    "source": Column(TEXT, "Which model made the maps, if a side is a model."),
    "image_simulated": Column(YES_OR_NO, "Whether any of the images is simulated."),
    "note": Column(TEXT, "Why scenes or windows are missing, and other cautions."),
}
_COMPARISONS = {
    **some(KEYS, "comparison", "scene", "maps"),
    **AGREEMENT,
    **VIEWERS,
    "windows": Column(
        COUNT,
        "The windows of the clip that have a score. Only a study that compares clips has this "
        "column.",
    ),
}
_PREDICTIONS = {
    **some(KEYS, "comparison", "scene"),
    **PREDICTION,
}
_STATISTICS = {
    **some(KEYS, "comparison", "maps", "metric", "n_scenes"),
    **ESTIMATE,
    "ceiling_viewers": Column(
        TEXT, "The numbers of viewers that the ceiling rests on, as in `6 vs 6`."
    ),
    "p_value": Column(
        PROBABILITY,
        "How often viewers who are split at random agree as little as the real sides. A small p "
        "means that the sides differ. Models and the metrics on fixations have none.",
    ),
    "p_adjusted": Column(PROBABILITY, "The same, corrected over the metrics and the comparisons."),
}
_CONTRASTS = {
    "contrast": Column(TEXT, "The contrast's name in the protocol."),
    "higher": Column(TEXT, "The comparison that is claimed to agree more."),
    "lower": Column(TEXT, "The comparison that is claimed to agree less."),
    **some(KEYS, "maps", "metric", "n_scenes"),
    "difference": Column(
        _OF_METRIC,
        "The score of `higher` minus that of `lower`, averaged over the scenes that both "
        "have. In clips it takes only the windows that both have.",
    ),
    "low": Column(_OF_METRIC, "The lower end of its interval."),
    "high": Column(_OF_METRIC, "The upper end of its interval."),
    "ceiling_difference": Column(
        _OF_METRIC,
        "The same difference between their ceilings. So much would arise only because viewers are "
        "more alike in one comparison.",
    ),
    "p_value": Column(PROBABILITY, "The result of a one-sided t test of the claim."),
    "p_adjusted": Column(
        PROBABILITY, "The same, corrected by Holm's method over the table's tests."
    ),
}
_RANK_AGREEMENT = {
    "over": Column(
        TEXT,
        "What is ranked: the pairs of maps of all `scenes`, or the means of the `comparisons`.",
    ),
    **some(KEYS, "maps"),
    "metric_a": Column(TEXT, "One metric."),
    "metric_b": Column(TEXT, "The other metric."),
    "n": Column(COUNT, "How many are ranked."),
    "spearman": Column(
        NO_UNIT,
        "Spearman's correlation between the two metrics. With 1 they give the same order. It is "
        "empty if fewer than three are ranked.",
    ),
}
_CONVERGENCE = {
    **CONDITION,
    "viewers": Column(COUNT, "The size of each of two separate groups of these viewers."),
    **some(KEYS, "n_scenes", "maps", "metric"),
    "value": Column(_OF_METRIC, "How well the maps of two such groups agree, on average."),
}
_SENSITIVITY = {
    "varied": Column(
        TEXT, "The setting that is varied in this row. The others are as in the protocol."
    ),
    "binarise": Column(TEXT, "The rule by which the maps were made binary."),
    "share": Column(SHARE, "The share that this rule took. It is empty for `otsu`."),
    "sigma_deg": Column(DEGREES, "How widely each fixation was blurred."),
    "map_window_s": Column(
        SECONDS, "The length of a clip's windows. Only a study that compares clips has this column."
    ),
    "chosen": Column(YES_OR_NO, "Whether these are the protocol's own settings."),
}
_MAPS = {
    **some(KEYS, "scene"),
    **CONDITION,
    "model": Column(TEXT, "The model's name in the protocol, if the map is a model's."),
    "file": Column(TEXT, "The name of the files that `analyze --maps` writes, without an ending."),
    "viewers": Column(COUNT, "The viewers whose gaze is in the map."),
    "map_fixations": Column(
        COUNT, "The fixations in the map. It is empty for a model and for a clip."
    ),
    "source": Column(TEXT, "Which model made the map."),
    "map_reason": Column(TEXT, "Why a model's map is empty."),
}

TABLES = {
    "summary": Table(
        "comparison and kind of map", _SUMMARY, "Its scores are the means over the scenes."
    ),
    "comparisons": Table(
        "comparison, scene and kind of map",
        _COMPARISONS,
        "A clip's scores are the means over its windows.",
    ),
    "predictions": Table(
        "comparison and scene",
        _PREDICTIONS,
        "Its metrics say how well one side's map predicts the other side's fixations. A quick "
        "analysis leaves it out. See docs/methods.md#metrics.",
    ),
    "statistics": Table(
        "comparison, kind of map and metric",
        _STATISTICS,
        "It needs resamples and a full analysis. See docs/statistics.md.",
    ),
    "contrasts": Table(
        "contrast, kind of map and metric",
        _CONTRASTS,
        "It needs resamples and a full analysis. See docs/statistics.md#contrasts.",
    ),
    "rank_agreement": Table(
        "pair of metrics, kind of map and thing that is ranked",
        _RANK_AGREEMENT,
        "It shows how far the result depends on the metric.",
    ),
    "convergence": Table(
        "condition, number of viewers, kind of map and metric",
        _CONVERGENCE,
        "It shows how far the result depends on the number of viewers, and needs resamples and a "
        "full analysis.",
    ),
    "sensitivity": Table(
        "row of the summary, under each of several other settings",
        _SENSITIVITY,
        "`gazelab analyze --sensitivity` writes it. It has the columns of `summary.csv`, and "
        "these besides.",
        borrowed=_SUMMARY,
    ),
    "maps": Table("map", _MAPS, "A quick analysis leaves it out, unless it writes the maps."),
}
