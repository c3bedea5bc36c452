"""The command line. It parses and prints; the library does the work.

Command modules import the library inside their functions, so that `--help` answers at once.
"""

import io
import sys
from typing import Any

import click

from gazelab import __version__
from gazelab.cli import analysis, lab, participants, recordings, stimuli, studies
from gazelab.errors import GazelabError


class _Main(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the order of a study's life, not of the alphabet.

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # Windows redirects in a legacy code page.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except GazelabError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gazelab")
def main() -> None:
    """Run eye-tracking experiments and turn the gaze into heatmaps and attention metrics.

    New here? Try: gazelab demo
    """


for _module in (studies, stimuli, lab, participants, recordings, analysis):
    for _command in _module.COMMANDS:
        main.add_command(_command)
