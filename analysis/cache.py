"""Arrays kept between runs, under a hash of everything that went into them."""

import hashlib
import json
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from math import prod
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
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
        self._bundles: dict[Path, _Bundle] = {}

    def path(self, inputs: tuple[Any, ...]) -> Path:
        return self.folder / f"{self._prefix}{digest(self._code, *inputs)}.arrays"

    def get(
        self,
        inputs: tuple[Any, ...],
        compute: Callable[[], Arrays],
        usable: Callable[[Arrays], bool] = lambda _: True,
    ) -> Arrays:
        """What `compute` gives. `inputs` names the step and all that its result depends on."""
        path = self.path(inputs)
        self._used.add(path)
        if (arrays := _read(path)) is None or not usable(arrays):
            _write(path, arrays := compute())
        return arrays

    @contextmanager
    def bundle(self, name: str) -> Iterator["Cache"]:
        """A cache for thousands of small entries, which share one file. It is saved on leaving."""
        path = self.path(("bundle", name))
        bundle = self._bundles[path] = self._bundles.get(path) or _Bundle(path)
        try:
            yield bundle
        finally:
            bundle.save()

    def prune(self) -> None:
        """Delete every entry that this run did not ask for."""
        for path in set(self.folder.glob("*")) - self._used - set(self._bundles):
            path.unlink()
        for bundle in self._bundles.values():
            bundle.prune()


class _Bundle(Cache):
    def __init__(self, file: Path) -> None:
        self._file, self._has_changed = file, False
        self._asked: set[str] = set()
        self._entries: dict[str, dict[str, NDArray[Any]]] = {}
        for label, values in (_read(file) or {}).items():
            key, _, name = label.partition("/")
            self._entries.setdefault(key, {})[name] = values

    def get(
        self,
        inputs: tuple[Any, ...],
        compute: Callable[[], Arrays],
        usable: Callable[[Arrays], bool] = lambda _: True,
    ) -> Arrays:
        self._asked.add(key := digest(*inputs))
        if key not in self._entries or not usable(self._entries[key]):
            self._entries[key], self._has_changed = dict(compute()), True
        return self._entries[key]

    def prune(self) -> None:
        for key in self._entries.keys() - self._asked:
            del self._entries[key]
            self._has_changed = True
        self.save()

    def save(self) -> None:
        if self._has_changed:
            entries, self._has_changed = self._entries.items(), False
            _write(self._file, {f"{key}/{n}": each[n] for key, each in entries for n in each})


def _write(path: Path, arrays: Arrays) -> None:
    """A line that lists the arrays, their bytes, and a checksum. An .npz is far slower to open."""
    arrays = {name: np.asarray(each) for name, each in arrays.items()}
    index = [
        (name, dtype_to_descr(each.dtype), each.shape)  # type: ignore[no-untyped-call]
        for name, each in arrays.items()
    ]
    content = b"".join([json.dumps(index).encode(), b"\n", *(a.tobytes() for a in arrays.values())])
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_stem(uuid.uuid4().hex)
    draft.write_bytes(content + _checksum(content))
    try:
        draft.replace(path)
    except PermissionError:  # Windows refuses while another thread reads its own, equal, copy.
        draft.unlink()


def _read(path: Path) -> Arrays | None:
    """None if the file is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        stored = path.read_bytes()
        if _checksum(memoryview(stored)[:-4]) == stored[-4:]:
            start, arrays = stored.index(b"\n") + 1, {}
            for name, descr, shape in json.loads(stored[:start]):
                dtype = descr_to_dtype(descr)  # type: ignore[no-untyped-call]
                arrays[name] = (
                    np.frombuffer(stored, dtype, prod(shape), start).reshape(shape).copy()
                )
                start += arrays[name].nbytes
            return arrays
    return None


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
