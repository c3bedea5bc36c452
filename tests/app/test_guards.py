"""Who is answered, what is served, and what a mistake in the study looks like."""

import io
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image

from gazelab.app.server import Server
from gazelab.protocols.yaml.edit import editing
from tests.app.visitors import Client
from tests.studies import make_study


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("guards") / "study", size=(90, 160))
    (study.folder.parent / "beside.txt").write_text("private")
    with Server(study.folder) as server:
        yield Client(server)


def test_every_route_needs_the_secret(client):
    wrong = "/" + "x" * 24
    for rule in client.server.app.url_map.iter_rules():
        path = rule.rule.replace("<path:filename>", "shared/app.css")
        for start in ("", wrong, "/%C3%A9"):
            for answer in (client.get(start + path), client.post(start + path)):
                assert answer.status == 403
                assert "gazelab open" in answer.text


def test_only_its_own_host_and_origin_are_answered(client):
    port = client.server.port
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert client.get("", own).status == 200
    for host in ("lab.example", f"lab.example:{port}", f"127.0.0.1:{port + 1}", ""):
        assert client.get("", {"Host": host}).status == 403
    for origin in ("null", "http://lab.example", f"http://127.0.0.1:{port + 1}"):
        assert client.get("", {"Origin": origin}).status == 403
        assert client.post("api/analysis", {}, {"Origin": origin}).status == 403


@pytest.mark.parametrize("path", ["", "areas", "review", "report.css", "nowhere", "/"])
def test_the_secret_cannot_leave_and_nothing_foreign_can_come_in(client, path):
    headers = client.get(path).headers
    assert "Set-Cookie" not in headers
    assert headers["Referrer-Policy"] == "same-origin"
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in headers["Content-Security-Policy"]


def test_the_address_that_the_browser_is_started_with_works_once(client):
    path = urlsplit(client.server.one_time_address()).path
    assert client.get(path).headers["Location"] == urlsplit(client.server.address).path
    assert client.get(path).status == 403


def test_images_are_served_by_id_and_no_file_by_its_path(client):
    whole = client.get("api/image", scene="s01", modality="event")
    assert Image.open(io.BytesIO(whole.body)).size == (90, 160)
    small = client.get("api/image", scene="s01", longest_px=80)
    assert Image.open(io.BytesIO(small.body)).size == (45, 80)
    for name in ("../../beside.txt", "s01_rgb.png", ""):
        assert client.get("api/image", scene=name).status == 404
    for path in ("../beside.txt", "protocol.yaml", "static/../server.py", "static/%2e%2e/shell.py"):
        assert client.get(path).status == 404


def test_the_look_is_the_report_s_own_file(client):
    source = Path(__file__).parents[2] / "analysis/report/web/report.css"
    assert client.get("report.css").body == source.read_bytes()


def test_a_mistake_in_the_protocol_is_shown_as_text_until_it_is_mended(tmp_path, serve):
    study = make_study(tmp_path / "study")
    client, sound = serve(study.folder), study.protocol_file.read_bytes()
    assert client.get("").status == 200
    study.protocol_file.write_bytes(sound + b"\n<b>colour</b>: red\n")
    for page in ("", "areas", "review"):
        assert "&lt;b&gt;colour&lt;/b&gt;" in client.get(page).text
    assert "<b>colour</b>" in client.get("api/image", scene="s01").json["error"]
    study.protocol_file.write_bytes(sound)
    with editing(study.protocol_file) as protocol:
        protocol["title"] = "<i>Mended</i>"
    assert "&lt;i&gt;Mended&lt;/i&gt;" in client.get("").text


def test_the_command_prints_its_address_and_serves_until_it_is_stopped(tmp_path):
    study = make_study(tmp_path / "study")
    command = sys.executable, "-m", "gazelab", "open", study.folder, "--port", "0", "--no-browser"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            port = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/[\w-]{24}/", address)[1]
            printed = type("Printed", (), {"address": address, "port": int(port)})
            assert Client(printed).get("").status == 200
        finally:
            process.terminate()


def test_a_folder_that_is_no_study_and_a_taken_port_are_refused(tmp_path, gazelab, client):
    assert "is not a study" in gazelab("open", tmp_path, "--no-browser", fails=True).output
    folder = client.server.app.extensions["study"].folder
    taken = gazelab("open", folder, "--no-browser", "--port", client.server.port, fails=True)
    assert f"Port {client.server.port} is taken" in taken.output
