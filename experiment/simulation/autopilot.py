"""A simulated operator, who goes on wherever that is possible."""

from collections.abc import Callable, Sequence

from gazelab.experiment.inputs.key_presses import Autopilot

_ANSWERS: dict[str, Sequence[str]] = {
    "consent": ["y"],
    "review": ["enter", "a"],  # Only one of the two works, by how the calibration went.
    "reason": [*"unattended", "enter"],
    "tracker": ["escape"],
    "silence": ["r"],
    "disk": ["escape"],
    "stop": ["y"],
}


def autopilot(spoken_count: Callable[[], int | None]) -> Autopilot:
    def keys(prompt: str) -> Sequence[str]:
        if prompt == "count":
            return ["x"] if (count := spoken_count()) is None else [*str(count), "enter"]
        return _ANSWERS.get(prompt, ["space"])

    return keys
