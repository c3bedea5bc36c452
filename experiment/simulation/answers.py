"""What a simulated participant says to the protocol's questions."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from gazelab.protocols.schema.procedure import Question
from gazelab.protocols.schema.protocol import Protocol

MADE_UP_TEXT = "simulated"
_USUAL_RANGE = 100


def simulated_answers(
    protocol: Protocol, seed: int, earlier: Sequence[Mapping[str, str]] = ()
) -> dict[str, str]:
    """A choice is drawn from those that earlier participants gave least, so that they even out."""
    answers = {}
    for name, question in protocol.questions.items():
        draw = random.Random(f"{seed}:answer:{name}")
        if options := question.options:
            given = Counter(each.get(name) for each in earlier)
            fewest = min(given[option] for option in options)
            answers[name] = draw.choice([option for option in options if given[option] == fewest])
        else:
            answers[name] = _number(question, draw) if question.kind == "number" else MADE_UP_TEXT
    return answers


def _number(question: Question, draw: random.Random) -> str:
    """Skewed to the low end, as ages and years of practice are. It is whole if the bounds are."""
    least, most = question.min, question.max
    if least is None:
        least = 0 if most is None or most > 0 else most - _USUAL_RANGE
    if most is None:
        most = least + _USUAL_RANGE
    number = least + (most - least) * draw.betavariate(2, 6)
    if least == int(least) and most == int(most):
        return str(round(number))
    decimals = max(0, 2 - math.floor(math.log10((most - least) or 1)))
    return np.format_float_positional(min(max(round(number, decimals), least), most), trim="-")
