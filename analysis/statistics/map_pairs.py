"""What is scored and resampled: the two maps that a comparison has of one scene."""

from dataclasses import dataclass

from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.models import ModelMap
from gazelab.protocols.schema.comparisons import Side
from gazelab.protocols.schema.conditions import Condition


@dataclass(frozen=True, eq=False)
class MapPair:
    """Where one side is a model, it is the second."""

    comparison: str
    scene: str
    sides: tuple[Side, Side]
    first: HumanMap
    second: HumanMap | ModelMap

    @property
    def ids(self) -> tuple[MapId, MapId]:
        return MapId(self.scene, self.sides[0]), MapId(self.scene, self.sides[1])

    @property
    def keys(self) -> tuple[str, str]:
        return self.first.key, self.second.key

    @property
    def conditions(self) -> list[Condition]:
        return [side for side in self.sides if isinstance(side, Condition)]

    @property
    def humans(self) -> list[HumanMap]:
        """The map of each of the `conditions`."""
        return [each for each in (self.first, self.second) if isinstance(each, HumanMap)]

    @property
    def has_model(self) -> bool:
        return isinstance(self.second, ModelMap)

    @property
    def viewers(self) -> list[str]:
        """Side after side. Someone who saw the scene in both conditions is there twice."""
        return [name for human in self.humans for name in human.participants]
