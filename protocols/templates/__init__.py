"""Commented protocols to start a study from."""

from importlib.resources import files

TEMPLATES = ("paper", "free-viewing", "memory", "search", "preference", "video", "own-script")


def template_tables(name: str) -> dict[str, str]:
    """The text of each table of trials that a template names, by its path in the study."""
    tables = (each for each in (files(__name__) / "trials").iterdir() if each.name.startswith(name))
    return {f"trials/{each.name}": each.read_text(encoding="utf-8") for each in tables}


def template_text(name: str) -> str:
    """One of `TEMPLATES`, with the settings that all of them share filled in."""

    def read(stem: str) -> str:
        return files(__name__).joinpath(f"{stem}.yaml").read_text(encoding="utf-8")

    text = read(name)
    for part in ("_lab", "_analysis"):
        text = text.replace(f"#include {part}\n", read(part))
    return text
