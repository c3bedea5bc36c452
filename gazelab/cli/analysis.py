"""Commands that analyse."""

import click

COMMANDS: list[click.Command] = []
