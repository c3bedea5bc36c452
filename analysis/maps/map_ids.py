"""Which of a study's maps is which."""

from typing import NamedTuple

from gazelab.files import to_id
from gazelab.protocols.schema.comparisons import ModelSide, Side


class MapId(NamedTuple):
    """One map of a scene: that of a condition's viewers, or that of a model."""

    scene: str
    side: Side

    @property
    def stem(self) -> str:
        """Its file name. No id holds a '+' or a '=', so no two maps share one."""
        if isinstance(self.side, ModelSide):
            who = ["model", to_id(self.side.model)]
        else:
            who = [to_id(self.side.task)] if self.side.task else []
            who += ["=".join(map(to_id, selected)) for selected in self.side.narrowing]
        return "+".join([to_id(self.scene), to_id(self.side.modality), *who])
