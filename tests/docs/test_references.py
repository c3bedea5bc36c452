"""What the manual's prose points to exists."""

import re

import click
import pytest

from gazelab.cli import main
from tests.docs.pages import PAGES, ROOT, prose


def targets(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in targets(page):
        path = ((ROOT / page).parent / file).resolve() if file else ROOT / page
        assert path.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(path.relative_to(ROOT).as_posix()), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_links_every_page():
    assert set(PAGES) - {file for file, _ in targets("README.md")} == {"README.md"}


def options(command):
    own = {name for parameter in command.params for name in parameter.opts}
    return own.union(*map(options, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options_in_the_prose_exist(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        first, *words = span.split()
        if first == "gazelab":
            command = main
            while isinstance(command, click.Group) and words and words[0].isalpha():
                command = command.commands[words.pop(0)]
            assert {w for w in words if w.startswith("--")} <= {*options(command), "--help"}, span
        elif first.startswith("--") and page not in ("docs/architecture.md", "docs/performance.md"):
            assert first in options(main), span


@pytest.mark.parametrize("page", PAGES)
def test_source_files_that_are_named_exist(page):
    folders = "gazelab|protocols|experiment|analysis|tests|benchmarks"
    named = re.findall(rf"`((?:{folders})/[\w/]*(?:\.py)?)`", prose(page))
    assert [path for path in named if not (ROOT / path).exists()] == []
