"""Arguments, progress and tables that several commands share."""

import inspect
import math
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from gazelab.progress import Progress

study_argument = click.argument("study", type=click.Path(file_okay=False, path_type=Path))
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
existing_folder = click.Path(exists=True, file_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class InOrder(click.Group):
    """Lists its commands in the order of their use, each with its whole first paragraph."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        helps = ((name, inspect.cleandoc(each.help or "")) for name, each in self.commands.items())
        with formatter.section("Commands"):
            formatter.write_dl([(name, text.partition("\n\n")[0]) for name, text in helps])


def together(*decorators: Decorator) -> Decorator:
    """Several arguments and options as one."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each step on a terminal, and a line for each step in a log."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    steps: dict[str, progress.TaskID] = {}
    with progress.Progress(
        *columns, progress.MofNCompleteColumn(), console=console, disable=not console.is_terminal
    ) as bars:

        def report(step: str, done: int, total: int) -> None:
            if step not in steps:
                steps[step] = bars.add_task(step)
                if not console.is_terminal:
                    click.echo(f"{step} ...", err=True)
            bars.update(steps[step], completed=done, total=total)

        yield report


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Nothing in a cell is markup, and nothing is cut to fit."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_printable(str(cell))) for cell in row))
    console = Console(width=1_000_000, markup=False, highlight=False, emoji=False)
    with console.capture() as drawn:
        console.print(table)
    click.echo("\n".join(map(str.rstrip, drawn.get().splitlines())))


def renew_editor_schema(study: Path) -> None:
    """For the commands that follow an edit of the protocol."""
    from gazelab.study.editor_schema import renew_schema

    for note in renew_schema(study):
        click.echo(note)


def echo_paragraph(text: str) -> None:
    """Print sentences under a heading."""
    click.echo(click.wrap_text(_printable(text), 100, "  ", "  "))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def quoted(word: Path | str) -> str:
    """A path or a text as one word of a command to paste into this system's shell."""
    if os.name != "nt":
        return shlex.quote(str(word))
    escaped = subprocess.list2cmdline([word])
    # That leaves a word without spaces bare, though cmd and PowerShell act on & | < > and others.
    bare = not escaped.startswith('"') and re.search(r"[^\w.:/\\=+-]", escaped)
    return subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1) if bare else escaped


def analyze_command(study: Path, source: str) -> str:
    """The command that analyses this source of gaze, whatever other sessions there are."""
    return f"gazelab analyze {quoted(study)}" + f" --gaze {source}" * (source != "human")


def number(value: float | None, pattern: str = ".2f") -> str:
    """A figure for a table, or a dash where there is none."""
    return "-" if value is None or math.isnan(value) else format(value, pattern)
