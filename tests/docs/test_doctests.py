"""Every example in a docstring runs."""

import doctest
import importlib
import pkgutil

import gazelab

EXTRAS = {"psychopy", "tobii_research", "torch", "torchvision", "transformers"}


def test_every_docstring_example_runs():
    attempted = 0
    for found in pkgutil.walk_packages(gazelab.__path__, "gazelab."):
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
