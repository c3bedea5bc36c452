"""The analysis that the Study page runs, and the report that it serves."""

import time

from gazelab.store.locks import locked
from tests.app import designs


def finished(client):
    while (job := client.get("api/analysis").json)["state"] == "running":
        time.sleep(0.1)
    return job


def test_an_analysis_that_fails_says_why_and_one_can_be_stopped(tmp_path, serve):
    study = designs.portraits(tmp_path / "study")
    client = serve(study.folder)
    assert client.post("api/analysis").json["state"] == "running"
    assert "running already" in client.post("api/analysis").json["error"]
    assert client.post("api/analysis/stop").json["state"] == "stopped"
    assert client.get("api/status").json["results"] is None

    (study.stimuli_folder / "s02_rgb.png").unlink()
    client.post("api/analysis")
    job = finished(client)
    assert job["state"] == "failed"
    assert "s02_rgb.png is missing" in job["messages"][0]


def test_the_report_is_served_as_it_is_but_not_through_a_link(tmp_path, serve):
    study = designs.portraits(tmp_path / "study")
    client, report = serve(study.folder), study.results_folder / "report.html"
    assert "no report yet" in client.get("report").text
    (elsewhere := tmp_path / "other disk").mkdir()
    study.results_folder.symlink_to(elsewhere)
    report.write_text("<p>The report</p>")
    answer = client.get("report")
    assert answer.text == "<p>The report</p>"
    assert "script-src" not in answer.headers["Content-Security-Policy"]
    report.unlink()
    report.symlink_to(study.protocol_file)
    assert client.get("report").status == 404


def test_the_status_follows_the_disk_and_survives_a_damaged_session(tmp_path, serve):
    study = designs.portraits(tmp_path / "study")
    client, folder = serve(study.folder), study.sessions_folder / "P1"
    assert client.get("api/status").json["sessions"][0]["loss_percent"] < 1
    lines = (folder / "gaze.tsv").read_text().splitlines(keepends=True)
    (folder / "gaze.tsv").write_text("".join(lines[: len(lines) // 2]))
    (study.sessions_folder / "P2/events.jsonl").write_text("{\n{\n")
    with locked(folder):
        status = client.get("api/status").json
    [session] = status["sessions"]
    assert (session["state"], round(session["loss_percent"], -1)) == ("in use now", 50)
    assert "is damaged" in status["problems"][0]
    assert {row["participant"] for row in client.get("api/trials/worst").json["trials"]} == {"P1"}
