"""Check that every source file named on standard input is installed, and that each one imports.

A folder that `pyproject.toml` forgets works in an editable install and vanishes from the wheel.
"""

import importlib
import sys
from pathlib import Path

import gazelab

EXTRAS = {"psychopy", "pyglet", "tobii_research", "torch", "torchvision", "transformers"}

for line in sys.stdin.read().splitlines():
    relative = Path(line.removeprefix("gazelab/"))
    if not (Path(gazelab.__path__[0]) / relative).exists():
        sys.exit(f"{line} is missing from the wheel.")
    if relative.suffix == ".py":
        try:
            name = ".".join(("gazelab", *relative.with_suffix("").parts))
            importlib.import_module(name.removesuffix(".__init__"))
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS:
                raise
