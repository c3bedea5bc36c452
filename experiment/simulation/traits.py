"""How simulated participants and items differ from one another, whatever the condition."""

import math
import random
from functools import lru_cache

from gazelab.protocols.steps import PlannedTrial, TextStep


@lru_cache(maxsize=4096)
def _normal(key: str) -> float:
    return random.Random(key).gauss(0, 1)


class Traits:
    """Each is a standard normal number. An item's is the same for all with one study seed."""

    def __init__(self, seed: int, study_seed: int) -> None:
        self._seed, self._study_seed = seed, study_seed

    def own(self, trait: str) -> float:
        return _normal(f"{self._seed}:participant:{trait}")

    def of_item(self, trait: str, item: str) -> float:
        return _normal(f"{self._study_seed}:item:{trait}:{item}")

    def of_trial(self, trait: str, trial: PlannedTrial) -> float:
        """Its items are its scenes or, without any, its texts."""
        texts = (step.words.text for step in trial.steps if isinstance(step, TextStep))
        items = dict.fromkeys([image.scene for image in trial.images] or texts)
        return sum(self.of_item(trait, item) for item in items) / math.sqrt(len(items) or 1)
