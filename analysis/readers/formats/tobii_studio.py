"""The data exports of Tobii Studio 2 and 3, which are laid out much like Pro Lab's."""

from dataclasses import replace

from gazelab.analysis.readers.formats.tobii_pro_lab import PRO_LAB
from gazelab.analysis.readers.tables.validity import lost_on_tobii_scale

_STUDIO_3 = replace(
    PRO_LAB,
    name="Tobii Studio",
    signs=(*PRO_LAB.signs, ".*adcs.*|studio.*"),
    never_guessed=("stimulus",),  # Its SceneName is no stimulus.
    time_unit="ms",
    lost_flags=lost_on_tobii_scale,
    lost_points={"combined": [(0, 0)]},
)
_STUDIO_2 = replace(
    _STUDIO_3, signs=("timestamp", "stimuliname|datetimestamp|camxleft"), unless=None
)
FORMATS = _STUDIO_2, _STUDIO_3
