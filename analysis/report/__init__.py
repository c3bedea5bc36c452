"""`report.html` and the files for a manuscript. `figures` gives the same figures to Python."""

from gazelab.analysis.report.comparison_rows import tables_of
from gazelab.analysis.report.manuscript import write_manuscript
from gazelab.analysis.report.methods_text import methods_of
from gazelab.analysis.report.page import write_page
from gazelab.analysis.results import Results
from gazelab.progress import Progress, silent


def write_report(results: Results, progress: Progress = silent) -> None:
    """Write `report.html` and `manuscript/` into the results' folder."""
    tables, text = tables_of(results), methods_of(results)
    write_manuscript(results, tables, text, progress)
    write_page(results, tables, text, progress)
