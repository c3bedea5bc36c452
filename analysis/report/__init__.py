"""The report."""

from gazelab.analysis.results import Results
from gazelab.progress import Progress


def write_report(results: Results, progress: Progress) -> None:
    page = results.summary.to_html()
    (results.folder / "report.html").write_text(page, encoding="utf-8")
