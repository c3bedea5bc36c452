"""The tables of effects, of their time courses and of power."""

from gazelab.analysis.results.columns.description import (
    COUNT,
    NO_UNIT,
    PROBABILITY,
    SECONDS,
    SHARE,
    TEXT,
    Column,
    Table,
)

_IN_UNIT = "as in `unit`"

_EFFECT = {
    "effect": Column(TEXT, "The effect's name in the protocol."),
}
_LEVEL = {
    "level": Column(TEXT, "The level. An interaction has four, such as `counting, rgb`."),
}
_COUNTS = {
    "n_participants": Column(COUNT, "The participants who have a value."),
    "n_items": Column(COUNT, "The scenes, or other items, that have a value."),
    "n_observations": Column(COUNT, "The values that went in."),
    "n_missing": Column(COUNT, "The values that were missing, and so left out."),
    "missing": Column(TEXT, "Why they were missing. See docs/effects.md#missing-values."),
}
_COURSE = {
    "unit": Column(TEXT, "`share` for looks at an area, from 0 to 1, or else the pupil's unit."),
    "align": Column(TEXT, "What time zero is: `onset`, `response` or `appearance`."),
}
_EFFECTS = {
    **_EFFECT,
    "measure": Column(TEXT, "The column of `observations.csv` that is measured."),
    "unit": Column(
        TEXT, "The measure's unit. A measure that is yes or no becomes a `share` from 0 to 1."
    ),
    "area": Column(TEXT, "The area that is measured."),
    "where": Column(TEXT, "The values that every observation had to have."),
    "by": Column(TEXT, "The variable whose levels are compared."),
    "first": Column(TEXT, "Its first level."),
    "second": Column(TEXT, "Its second level."),
    "interaction": Column(TEXT, "The second variable, if the effect is an interaction."),
    "interaction_first": Column(TEXT, "That variable's first level."),
    "interaction_second": Column(TEXT, "That variable's second level."),
    "first_mean": Column(
        _IN_UNIT,
        "The first level's mean by the model. For an interaction, it is the difference at "
        "`interaction_first`.",
    ),
    "second_mean": Column(
        _IN_UNIT,
        "The second level's mean by the model. For an interaction, it is the difference at "
        "`interaction_second`.",
    ),
    "difference": Column(_IN_UNIT, "The effect, which is `first_mean` minus `second_mean`."),
    "low": Column(
        _IN_UNIT,
        "The lower end of its interval. The intervals are not corrected for the number of effects.",
    ),
    "high": Column(_IN_UNIT, "The upper end of its interval."),
    "standard_error": Column(_IN_UNIT, "The standard error of the difference."),
    "df": Column(NO_UNIT, "The degrees of freedom of the t test."),
    "p_value": Column(PROBABILITY, "The result of the two-sided t test."),
    "p_adjusted": Column(
        PROBABILITY, "The same, corrected by Holm's method over the effects that have an estimate."
    ),
    "confidence": Column(SHARE, "The level of the interval."),
    "item": Column(
        TEXT,
        "The variable that tells the stimuli apart. It is empty if only the participants are a "
        "sample.",
    ),
    "items_are": Column(TEXT, "What the items are called, such as `scenes` or `scene sets`."),
    **_COUNTS,
    "reason": Column(
        TEXT, "Why there is no estimate. See docs/effects.md#when-there-is-no-estimate."
    ),
    "note": Column(TEXT, "What else differs between the levels, and other cautions."),
}
_LEVELS = {
    **_EFFECT,
    **_LEVEL,
    "mean": Column("the measure's", "The level's mean by the model."),
    "low": Column("the measure's", "The lower end of that mean's interval."),
    "high": Column("the measure's", "The upper end of that mean's interval."),
    **_COUNTS,
}
_TIME_COURSE = {
    **_EFFECT,
    **_LEVEL,
    "time_s": Column(SECONDS, "The middle of the bin, from time zero."),
    "value": Column(
        _IN_UNIT, "The share of looks at the area, or the pupil's change from its baseline."
    ),
    "low": Column(
        _IN_UNIT,
        "The lower edge of the band. It is empty where fewer than 3 participants have data.",
    ),
    "high": Column(_IN_UNIT, "The upper edge of the band."),
    "n_participants": Column(COUNT, "The participants who have data in this bin."),
    "n_trials": Column(
        COUNT,
        "The trials that have data in this bin. Each image of a trial that has the area counts as "
        "a trial.",
    ),
    **_COURSE,
}
_CLUSTERS = {
    **_EFFECT,
    "start_s": Column(
        SECONDS,
        "Where the cluster begins. This does not show when the effect begins. See "
        "docs/time-course.md#what-a-cluster-shows.",
    ),
    "end_s": Column(SECONDS, "Where the cluster ends."),
    "difference": Column(
        _IN_UNIT,
        "The first level minus the second, averaged over the cluster. It overstates the effect.",
    ),
    "mass": Column(NO_UNIT, "The sum of the t values of the cluster's bins."),
    "p_value": Column(
        PROBABILITY,
        "The cluster's test, corrected over time. Most clusters are chance, and have a large p.",
    ),
    "p_adjusted": Column(
        PROBABILITY,
        "The same, also corrected by Bonferroni's method over the time courses that were tested.",
    ),
    "design": Column(
        TEXT, "`within` or `between` participants, or `mixed` for an interaction of both kinds."
    ),
    "n_participants": Column(
        COUNT,
        "The participants in the test. Within participants, whoever lacks a level is left out.",
    ),
    "n_items": Column(COUNT, "The scenes, or other items, in the test."),
    **_COURSE,
    "note": Column(TEXT, "Why there is no cluster or no test, and other cautions."),
}
_POWER = {
    "effect": Column(TEXT, "The name of the effect or the contrast."),
    "participants": Column(
        COUNT, "The participants of the planned study, in all groups together and after exclusions."
    ),
    "scenes": Column(COUNT, "Its scenes, or other items. It is empty if they are not a sample."),
    "difference": Column("the measure's", "The true difference that is assumed at this size."),
    "power": Column(
        PROBABILITY,
        "The chance that such a study finds the difference, after the correction for several "
        "tests.",
    ),
    "low": Column(PROBABILITY, "The lower end of an 80% range for that power. Plan by this one."),
    "high": Column(PROBABILITY, "The upper end of that range."),
    "power_uncorrected": Column(PROBABILITY, "The power without the correction."),
    "basis": Column(
        TEXT,
        "`pilot` if the spread was measured in the study's sessions, or `stated` if you gave it.",
    ),
}

TABLES = {
    "effects": Table("effect of the protocol", _EFFECTS, "See docs/effects.md."),
    "effect_levels": Table("level of an effect", _LEVELS),
    "time_course": Table(
        "effect, level and bin of time",
        _TIME_COURSE,
        "Only effects on an area or on the pupil have one. See docs/time-course.md.",
    ),
    "clusters": Table(
        "stretch of time in which an effect's curves differ",
        _CLUSTERS,
        "An effect without any has one row, whose `note` says why.",
    ),
    "power": Table(
        "claim and size of study",
        _POWER,
        "`gazelab power` writes it. Its `gaze` is empty without a pilot. See docs/power.md.",
    ),
}
