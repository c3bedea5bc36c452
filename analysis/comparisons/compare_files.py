"""Two map files, compared as the analysis would compare them."""

import zipfile
from pathlib import Path

from gazelab.analysis import metrics
from gazelab.analysis.maps.grids import is_grid
from gazelab.analysis.maps.map_files import read_map
from gazelab.analysis.metrics.checked_map import CheckedMap, checked_pair
from gazelab.analysis.metrics.grid_metrics import AgreementScores, GridMap, compare_on_grid
from gazelab.errors import GazelabError
from gazelab.protocols.schema.analysis import Binarise
from gazelab.protocols.schema.methods import SsimWindow


def compare_files(a: Path, b: Path, rule: Binarise, window: SsimWindow) -> AgreementScores:
    """On the scene's grid if a file comes from an analysis, and otherwise in the files' pixels."""
    maps = checked_pair(*(CheckedMap(read_map(path), rule.method, rule.share) for path in (a, b)))
    if grids := [_grid(path) for path in (a, b) if _holds(path, "grid")]:
        sources = (
            CheckedMap(read_map(path, "scored")) if _holds(path, "scored") else whole
            for path, whole in zip((a, b), maps, strict=True)
        )
        one, other = (GridMap(m.mask if m.is_mask else m.values, max(grids), rule) for m in sources)
        return compare_on_grid(one, other, window)
    kinds = {"binary": (maps[0].binary, maps[1].binary), "continuous": maps}
    scores = {kind: metrics.compare(*pair, window=window) for kind, pair in kinds.items()}
    return AgreementScores(scores, metrics.why_undefined(*maps))


def _holds(path: Path, name: str) -> bool:
    """Whether an analysis wrote this file, with an array of this name."""
    if path.suffix.lower() != ".npz":
        return False
    with zipfile.ZipFile(path) as archive:
        return {"preview.npy", f"{name}.npy"} <= set(archive.namelist())


def _grid(path: Path) -> tuple[int, int]:
    found = read_map(path, "grid")
    if not is_grid(found):
        raise GazelabError(f"{path} is damaged: its grid is no size. Run gazelab analyze --maps.")
    return int(found[0]), int(found[1])
