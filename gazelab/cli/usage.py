"""What to type instead, after a command line that could not be read."""

from collections.abc import Sequence

import click

_OTHER_COMMANDS = {
    **dict.fromkeys(("report", "results", "heatmap", "heatmaps"), "analyze"),
    **dict.fromkeys(("record", "start"), "run"),
    **dict.fromkeys(("new", "create"), "init"),
    **dict.fromkeys(("aoi", "aois"), "areas"),
    **{name: f"participant {name}" for name in ("exclude", "include", "rename", "withdraw")},
}
_STUDY = "STUDY is the study's folder. From inside that folder, write a full stop: ."


def with_advice(error: click.UsageError, words: Sequence[str]) -> click.UsageError:
    """`words` are all that followed gazelab."""
    message, command = error.format_message(), words[0] if words else ""
    param = getattr(error, "param", None)
    if command in _OTHER_COMMANDS:
        message = f"No such command {command!r}."
        advice = f"Use: gazelab {_OTHER_COMMANDS[command]}"
    elif command == "export" and isinstance(error, click.MissingParameter):
        advice = "Write 'gazelab export STUDY --bids FOLDER', or 'gazelab export-video STUDY'."
    elif param and param.name == "study":
        advice = _STUDY
    elif isinstance(error, click.MissingParameter) and isinstance(param, click.Option):
        advice = param.help or ""
    elif message.startswith("Got unexpected extra"):
        advice = (
            "Put quotes around a name with spaces, and repeat an option for each of its values."
        )
    elif message.endswith(("not a valid float.", "not a valid float range.")):
        advice = "Write a number like 2.5, with no unit and no comma."
    else:
        return error
    return click.UsageError(f"{message}\n{advice}", error.ctx)
