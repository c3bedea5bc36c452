"""Errors that a user can act on. The command line prints them without a traceback."""

import difflib
import errno
import sys
from collections.abc import Iterable

MOST_PROBLEMS = 50


class GazelabError(Exception):
    """Says where something is wrong, what was found and what to do."""


class ArgumentError(GazelabError, ValueError):
    """A function was given arrays or options that it cannot work on."""


class ProblemsError(GazelabError):
    """Several mistakes, reported together so that one round of edits fixes them all."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = tuple(problems)
        more = ["There are more. Correct these first."] if self.problems[MOST_PROBLEMS:] else []
        super().__init__("\n".join([*self.problems[:MOST_PROBLEMS], *more]))


class MissingExtraError(GazelabError):
    """An optional part of gazelab is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        remedy = f'In the gazelab folder, run: python -m pip install ".[{extra}]"'
        if extra == "lab" and sys.version_info >= (3, 13):  # Where that command installs nothing.
            remedy = (
                "It does not exist for this Python. Install Python 3.10 from python.org and, in "
                "the gazelab folder, run `python bootstrap.py install --extras lab` with it."
            )
        super().__init__(f"{purpose} needs the '{extra}' extra. {remedy}")


def explained(error: Exception) -> str:
    """An error's message, with the system's own errors as a file and a reason."""
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return f"{error.strerror}. Free some space on the study's disk, and try again."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def suggest(found: str, allowed: Iterable[str]) -> str:
    """A sentence offering the allowed name closest to `found`, or else listing the names."""
    names = {name.casefold(): name for name in allowed}
    if close := difflib.get_close_matches(found.casefold(), names, n=1, cutoff=0.7):
        return f"Did you mean {names[close[0]]}?"
    if not names:
        return "None is defined yet."
    return f"Use one of: {listing(names.values())}."


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names separated by commas, cut short when there are many."""
    names = list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
