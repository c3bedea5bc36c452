"""Model outputs kept on disk, each under a hash of everything that it depends on."""

import os
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazelab.analysis.models.maps import Map, ModelMap, Shape, resized
from gazelab.protocols.values import Value
from gazelab.stimuli.scenes import Box


class Findings(Value):
    """What is known of a map besides its pixels. See `ModelMap`."""

    is_mask: bool = False
    boxes: tuple[Box, ...] | None = None
    reason: str | None = None


Output = tuple[Findings, Map]
"""The pixels are at the model's own resolution, which keeps the cache small."""
NO_PIXELS: Map = np.zeros((1, 1), np.float32)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def output(self, key: str, compute: Callable[[], Output]) -> Output:
        """The stored output. One that is absent or damaged is computed and stored."""
        path = self.folder / f"{key}.zip"
        # Zip's checksums catch damaged contents; a damaged index can raise almost anything.
        with suppress(Exception), zipfile.ZipFile(path) as entry:
            shape = np.frombuffer(entry.read("shape"), "<i8")
            values = np.frombuffer(entry.read("values"), "<f4").reshape(shape)
            return Findings.model_validate_json(entry.read("findings")), values
        output = compute()
        self._store(path, *output)
        return output

    def map(self, key: str, shape: Shape, compute: Callable[[], Output]) -> ModelMap:
        """A continuous map, enlarged to the scene's shape whenever it is loaded."""
        found, _ = self.output(key, compute)

        def load() -> Map:
            return resized(self.output(key, compute)[1], shape)

        return ModelMap(key, load, found.is_mask, found.boxes, found.reason)

    def _store(self, path: Path, found: Findings, values: Map) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
        try:
            with zipfile.ZipFile(draft, "w") as entry:
                entry.writestr("findings", found.model_dump_json())
                entry.writestr("shape", np.array(values.shape, "<i8").tobytes())
                entry.writestr("values", values.astype("<f4").tobytes())
            # Windows refuses while another command reads its own, equal, copy of this entry.
            with suppress(PermissionError):
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
