import pytest


@pytest.fixture
def no_report(monkeypatch):
    """A full analysis without the seconds that its report takes."""
    monkeypatch.setattr("gazelab.analysis.report.write_report", lambda *_: None)
