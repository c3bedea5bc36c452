"""Which code stands for a step or a response."""

from gazelab.errors import GazelabError
from gazelab.protocols.steps import Step
from gazelab.session.trials import Response

NO_MARKER = 0
GREATEST_CODE = 255
STEP_CODES = {
    "cross": 1,
    "blank": 2,
    "text": 3,
    "show": 4,
    "rating": 5,
    "type": 6,
    "feedback": 7,
    "count": 8,
}
RESPONSE_CODES = {None: 250, True: 251, False: 252}
"""By whether the response was right. Those below are left to the protocol's own steps."""
TEST_CODE = GREATEST_CODE
"""It raises all eight lines of a trigger box."""


def check_code(code: int) -> None:
    if code not in range(GREATEST_CODE + 1):
        raise GazelabError(
            f"{code!r} cannot be a marker. Use a whole number from 1 to {GREATEST_CODE}."
        )


def step_code(step: Step) -> int:
    return STEP_CODES[step.kind] if step.marker is None else step.marker


def response_code(response: Response) -> int:
    """Only what the participant did has one, as a missed response happens at no time."""
    given = response.by == "participant" and response.value is not None
    return RESPONSE_CODES[response.correct] if given else NO_MARKER
