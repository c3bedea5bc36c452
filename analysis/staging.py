"""Replacing `results/` all at once, so that it is never half old and half new."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gazelab.analysis.cache import CACHE_FOLDER
from gazelab.errors import GazelabError
from gazelab.files import move
from gazelab.locks import locked
from gazelab.study import Study


@contextmanager
def staged_results(study: Study) -> Iterator[Path]:
    """Yield an empty folder that takes the place of the results if the block ends normally."""
    results, new, old = study.derived_folders
    with locked(results):
        if old.exists() and not results.exists():  # A kill came between the two renames below.
            move(old, results)
        for leftover in (new, old):
            if leftover.exists():
                shutil.rmtree(leftover)
        results.mkdir(exist_ok=True)
        new.mkdir()
        try:
            yield new
            _swap(results, new, old)
        finally:
            if not results.exists():
                move(old, results)
            for leftover in (new, old):
                shutil.rmtree(leftover, ignore_errors=True)


def _swap(results: Path, new: Path, old: Path) -> None:
    try:
        move(results, old)
    except PermissionError as error:
        raise GazelabError(
            f"{results} cannot be replaced while another program, such as Excel, has one of its "
            "files open. Close it and analyse again. The previous results are unchanged."
        ) from error
    move(new, results)
    with suppress(OSError):  # The results are in place, and the cache only saves time.
        (old / CACHE_FOLDER).rename(results / CACHE_FOLDER)
