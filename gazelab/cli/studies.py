"""Commands that make a study."""

import click

COMMANDS: list[click.Command] = []
