"""Commands for gaze that comes from, or goes to, other programs."""

import click

COMMANDS: list[click.Command] = []
