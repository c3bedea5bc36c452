"""Command lines that are nearly right, and the help for each option."""

import pytest
from click.testing import CliRunner

from gazelab.cli import main, studies
from gazelab.errors import GazelabError
from gazelab.protocols.templates import TEMPLATES
from gazelab.stimuli.adding.source_files import find_files


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("report s", "Use: gazelab analyze"),
        ("withdraw s P01", "Use: gazelab participant withdraw"),
        ("export video s", "'gazelab export-video STUDY'"),
        ("export bids s", "'gazelab export STUDY --bids FOLDER'"),
        ("status", "STUDY is the study's folder"),
        ("status protocol.yaml", "STUDY is the study's folder"),
        ("status s", "give that study's folder: ."),
        ("simulate .", "How many participants"),
        ("init my study", "Put quotes around a name with spaces"),
        ("power . --difference 0,2", "Write a number like 2.5"),
    ],
)
def test_a_slip_is_answered_with_what_to_type(tmp_path, monkeypatch, line, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "protocol.yaml").touch()
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code
    assert said in result.output


def test_the_help_of_init_describes_every_template():
    assert {*TEMPLATES} <= {
        line.split()[0] for line in studies.init.help.splitlines() if line.split()
    }


def test_videos_that_are_given_as_images_lead_to_their_own_command(tmp_path):
    (tmp_path / "drive.mp4").touch()
    with pytest.raises(GazelabError, match="gazelab stimuli clips"):
        find_files([tmp_path], [".png"])
