"""Protocols with steps and tables, written in a few lines."""

import pytest

from gazelab.errors import ProblemsError
from gazelab.protocols.load import load_protocol

HEAD = """format: 2
screen: {width_px: 1920, height_px: 1080, width_mm: 528, height_mm: 297, distance_mm: 700}
"""


def load(folder, text, **tables):
    """Each of `tables` is saved as its name with .csv."""
    for name, content in tables.items():
        (folder / f"{name}.csv").write_text(content, encoding="utf-8")
    (folder / "protocol.yaml").write_text(HEAD + text, encoding="utf-8")
    return load_protocol(folder / "protocol.yaml")


def mistakes(folder, text, **tables):
    with pytest.raises(ProblemsError) as caught:
        load(folder, text, **tables)
    return caught.value.problems


def task(*steps, settings=""):
    return f"tasks:\n  t: {{{settings}{', ' * bool(settings)}steps: [{', '.join(steps)}]}}\n"
