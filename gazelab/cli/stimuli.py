"""Commands that build a stimulus set."""

import click

COMMANDS: list[click.Command] = []
