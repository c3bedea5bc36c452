"""Commented protocols to start a study from."""

from importlib.resources import files

TEMPLATES = ("paper", "free-viewing")


def template_text(name: str) -> str:
    """One of `TEMPLATES`, with the settings that all of them share filled in."""

    def read(stem: str) -> str:
        return files(__name__).joinpath(f"{stem}.yaml").read_text(encoding="utf-8")

    text = read(name)
    for part in ("_lab", "_analysis"):
        text = text.replace(f"#include {part}\n", read(part))
    return text
