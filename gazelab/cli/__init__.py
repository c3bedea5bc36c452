"""The command line. It parses and prints; the library does the work.

Command modules import the library inside their functions, so that `--help` answers at once.
"""

import io
import os
import re
import sys
from typing import Any

import click

from gazelab import __version__
from gazelab.cli import (
    analysis,
    areas,
    browser,
    lab,
    participants,
    power,
    recordings,
    stimuli,
    studies,
    videos,
)
from gazelab.cli.common import InOrder
from gazelab.cli.usage import with_advice
from gazelab.errors import GazelabError, explained

_WORDS = "gazelab.words"


class _Main(InOrder):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for word in args:
            # Python passes on each byte that is not in the terminal's encoding as a surrogate.
            if re.search("[\ud800-\udfff]", word) and not os.path.lexists(word):
                raise click.UsageError(f"{word!a} is not UTF-8 text. Type it again.", ctx)
        ctx.meta[_WORDS] = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # Windows redirects in a legacy code page.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except click.UsageError as error:
            raise with_advice(error, ctx.meta[_WORDS]) from None
        except (GazelabError, OSError) as error:
            raise click.ClickException(explained(error)) from error
        except UnicodeEncodeError as error:
            text = error.object[max(0, error.start - 40) : error.end + 40]
            raise click.ClickException(
                f"{text!a} is not {error.encoding} text. If it is a file's name, rename the file."
            ) from error
        except Exception as error:
            if not _is_out_of_memory(error):
                raise
            raise click.ClickException(
                "The computer ran out of memory. Close other programs, or use smaller images."
            ) from error


def _is_out_of_memory(error: Exception) -> bool:
    """OpenCV and the thread pools report a failed allocation only in their words."""
    signs = "Insufficient memory", "bad_alloc", "bad allocation", "can't start new thread"
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gazelab")
def main() -> None:
    """Run eye-tracking experiments and turn the gaze into heatmaps and attention metrics.

    New here? Try: gazelab demo

    Most commands take STUDY, the folder that holds one study. A scene is one of its pictures or
    clips, and a modality is a version of the scenes, such as rgb or event.
    """


_PREPARING = studies, browser, stimuli, areas, lab, participants
for _module in (*_PREPARING, recordings, videos, analysis, power):
    for _command in _module.COMMANDS:
        main.add_command(_command)
