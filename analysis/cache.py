"""Arrays kept between runs, under a hash of everything that went into them."""

import hashlib
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gazelab
from gazelab import analysis, protocols, stimuli

Arrays = Mapping[str, NDArray[Any]]
_NAMES = "_names"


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


@cache
def code_hash(*modules: ModuleType) -> str:
    """A hash of the source of these modules, and of everything in those that are packages."""
    files: set[Path] = set()
    for path in (Path(str(module.__file__)) for module in modules):
        files.update(path.parent.rglob("*.py") if path.stem == "__init__" else [path])
    return digest(*sorted(path.read_bytes() for path in {path.resolve() for path in files}))


class Cache:
    """One run's view of the cache. The code is part of every key, so none goes stale."""

    def __init__(self, folder: Path, code: str | None = None, prefix: str = "") -> None:
        """`code` is a `code_hash`, for results that depend on less than all of gazelab.

        `prefix` begins the name of each entry's file.
        """
        self.folder, self._prefix = folder, prefix
        self._code = code or (np.__version__, code_hash(gazelab, analysis, protocols, stimuli))
        self._used: set[Path] = set()

    def path(self, inputs: tuple[Any, ...]) -> Path:
        return self.folder / f"{self._prefix}{digest(self._code, *inputs)}.npz"

    def get(
        self,
        inputs: tuple[Any, ...],
        compute: Callable[[], Arrays],
        usable: Callable[[Arrays], bool] = lambda _: True,
    ) -> Arrays:
        """What `compute` gives. `inputs` names the step and all that its result depends on."""
        path = self.path(inputs)
        self._used.add(path)
        # A missing or damaged entry is made again. The archive's checksums find damaged contents,
        # and a damaged index can raise almost anything, or hide an array.
        with suppress(Exception), path.open("rb") as file, np.load(file) as stored:
            arrays = {name: stored[name] for name in stored[_NAMES].tolist()}
            if usable(arrays):
                return arrays
        computed = compute()
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid.uuid4().hex}.npz")
        entry: dict[str, Any] = {**computed, _NAMES: np.array(list(computed))}
        np.savez(draft, **entry)
        try:
            draft.replace(path)
        except PermissionError:  # Windows refuses while another thread reads its own, equal, copy.
            draft.unlink()
        return computed

    def prune(self) -> None:
        """Delete every entry that this run did not ask for."""
        for path in set(self.folder.glob("*")) - self._used:
            path.unlink()
