"""What each column of each result table means. The manual's page of columns is made from this."""

from gazelab.analysis.results.columns import areas, clips, effects, gaze, maps, trials
from gazelab.analysis.results.columns.description import Table

TABLES: dict[str, Table] = {
    name: table
    for part in (trials, gaze, areas, effects, maps, clips)
    for name, table in part.TABLES.items()
}
"""By the name of the file, without its ending."""
