"""The command that opens a study in the browser."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from gazelab.cli.common import study_argument


@click.command("open")
@study_argument
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="By default, or with 0, a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def open_study(study: Path, port: int, no_browser: bool) -> None:
    """Open a study in the browser, to see its state, draw areas and review the gaze."""
    from gazelab.app.server import Server
    from gazelab.study import check_is_study

    check_is_study(study)
    with suppress(KeyboardInterrupt), Server(study, port) as server:
        click.echo(server.address)
        click.echo("Only this computer can open that address. Stop with Ctrl+C.", err=True)
        if not no_browser:  # Some browsers return only when they are closed.
            once = server.one_time_address()
            threading.Thread(target=webbrowser.open, args=(once,), daemon=True).start()
        server.wait()


COMMANDS: list[click.Command] = [open_study]
