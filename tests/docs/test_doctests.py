"""Every example in a docstring runs."""

import doctest
import importlib.util
import pkgutil
from pathlib import Path

import gazelab

EXTRAS = {"psychopy", "tobii_research", "torch", "torchvision", "transformers"}


def test_every_docstring_example_runs():
    attempted = 0
    for found in pkgutil.walk_packages(gazelab.__path__, "gazelab."):
        if ">>>" not in Path(importlib.util.find_spec(found.name).origin).read_text("utf-8"):
            continue  # Some modules need a display to be imported.
        try:
            module = importlib.import_module(found.name)
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS:
                raise
            continue
        outcome = doctest.testmod(module)
        assert not outcome.failed, found.name
        attempted += outcome.attempted
    assert attempted >= 10
