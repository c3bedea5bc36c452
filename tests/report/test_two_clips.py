"""The plots over time, in a study of only two clips."""

from gazelab.analysis import analyze
from gazelab.analysis.report import figures
from gazelab.protocols.yaml.edit import editing
from tests.replay_clips import followed_study


def test_the_interval_of_two_clips_is_not_drawn_and_the_figure_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("gazelab.analysis.report.write_report", lambda *_: None)
    study = followed_study(tmp_path / "study", scenes=2)
    with editing(study.protocol_file) as protocol:
        protocol["analysis"]["statistics"]["resamples"] = 19
    results = analyze(study.folder)
    assert results.synchrony_over_time.query("n_scenes == 2")["low"].notna().any()
    figure = figures.synchrony(results)
    assert not any(axes.collections for axes in figure.axes)
    assert any("only two clips" in text.get_text() for text in figure.texts)
