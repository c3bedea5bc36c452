"""Arrays kept between runs, under a hash of everything that went into them."""

import hashlib
import uuid
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gazelab
from gazelab import analysis, protocols, stimuli

Arrays = Mapping[str, NDArray[Any]]


def digest(*inputs: Any) -> str:
    """A hash of arrays, bytes and values whose `repr` is complete."""
    hashed = hashlib.sha256()
    for item in inputs:
        if isinstance(item, np.ndarray):
            item = item.tobytes()
        hashed.update(
            hashlib.sha256(item if isinstance(item, bytes) else repr(item).encode()).digest()
        )
    return hashed.hexdigest()[:32]


class Cache:
    """One run's view of the cache. gazelab's own code is part of every key, so none goes stale."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        roots = (Path(package.__path__[0]) for package in (gazelab, analysis, protocols, stimuli))
        files = {path.resolve() for root in roots for path in root.rglob("*.py")}
        self._code = digest(np.__version__, *(path.read_bytes() for path in sorted(files)))
        self._used: set[Path] = set()

    def get(
        self,
        inputs: tuple[Any, ...],
        compute: Callable[[], Arrays],
        usable: Callable[[Arrays], bool] = lambda _: True,
    ) -> Arrays:
        """What `compute` gives. `inputs` names the step and all that its result depends on."""
        path = self.folder / f"{digest(self._code, *inputs)}.npz"
        self._used.add(path)
        # A missing or damaged entry is made again. The archive's checksums find the damage.
        with (
            suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
            path.open("rb") as file,
            np.load(file) as stored,
        ):
            if usable(arrays := dict(stored)):
                return arrays
        computed = compute()
        draft = path.with_name(f"{uuid.uuid4().hex}.npz")
        np.savez(draft, allow_pickle=False, **computed)
        draft.replace(path)
        return computed

    def prune(self) -> None:
        """Delete every entry that this run did not ask for."""
        for path in set(self.folder.iterdir()) - self._used:
            path.unlink()
