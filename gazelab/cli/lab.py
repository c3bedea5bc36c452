"""Commands for the day in the lab."""

import click

COMMANDS: list[click.Command] = []
