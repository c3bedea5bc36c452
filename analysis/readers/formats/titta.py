"""The HDF5 files of Titta, which hold the Tobii SDK's samples."""

import io
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers import hdf5
from gazelab.analysis.readers.assembly.assemble import Facts, assemble
from gazelab.analysis.readers.formats import tobii_sdk
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.rows import by_recording, eyes_of
from gazelab.errors import GazelabError
from gazelab.session.info import Device, DisplayArea


def _recordings(path: Path, file: Any, hints: Hints) -> list[Recording]:
    gaze = _pandas_columns(path, file["gaze"])
    if not gaze:
        raise GazelabError(f"{path} has no gaze samples: the recording was never started.")
    rows = pd.DataFrame(
        {
            ours: gaze[name].astype(np.float32 if gaze[name].itemsize <= 4 else float)
            for ours, spellings in tobii_sdk.COLUMNS.items()
            for name in reversed(spellings.names)  # So that the best is the one to stay.
            if name in gaze
        }
    )
    if not eyes_of(rows):
        raise GazelabError(f"{path} lacks x or y of gaze_point_on_display_area.")
    sent = _pandas_columns(path, file["msg"]) if "msg" in file else {}
    stamped = zip(sent.get("system_time_stamp", ()), sent.get("msg", ()), strict=True)
    messages = [(float(at), str(text)) for at, text in stamped]
    facts = Facts(path, "Titta", "us", "share", device=_device(path, file), messages=messages)
    parts = by_recording(rows, str(path))
    return [
        each for own in parts for each in assemble(own, tobii_sdk.with_screen(facts, own), hints)
    ]


def _device(path: Path, file: Any) -> Device:
    """Titta writes the tracker's details as attributes, and with the screen's in a JSON file."""
    info = dict(file.attrs)
    if (beside := path.with_suffix(".json")).is_file():
        info |= json.loads(beside.read_bytes())
    area = None
    if corners := info.get("display_area"):
        names = ("top_left", "top_right", "bottom_left")
        area = DisplayArea(**{f"{name}_mm": corners[name] for name in names})
    return Device(
        model=info.get("model", "Tobii"),
        rate_hz=info.get("sampling_frequency"),
        serial=info.get("serial_number"),
        firmware=info.get("firmware_version"),
        display_area=area,
    )


def _pandas_columns(path: Path, group: Any) -> dict[str, NDArray[Any]]:
    """A DataFrame that pandas stored in its fixed format: blocks of columns of one type."""
    columns: dict[str, NDArray[Any]] = {}
    for block in range(int(group.attrs["nblocks"])):
        stored = group[f"block{block}_values"]
        if "shape" in stored.attrs:  # It stands in for an empty block.
            continue
        names = [name.decode() for name in hdf5.array(path, group[f"block{block}_items"])]
        values = hdf5.array(path, stored)
        if values.dtype == object:
            values = _Inert(io.BytesIO(values[0].tobytes())).load().values()
        columns |= dict(zip(names, values.reshape(-1, len(names)).T, strict=True))
    return columns


class _PickledArray:
    """Stands in for everything that a pickle names, and only keeps the state that it is given."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def values(self) -> NDArray[Any]:
        _, shape, _, _, items = self.state
        texts = [str(item) if isinstance(item, str | int | float) else "" for item in items]
        return np.array(texts, object).reshape(shape)


class _Inert(pickle.Unpickler):
    """pandas pickles columns of text. This reads them without importing or calling anything."""

    def find_class(self, module: str, name: str) -> type[_PickledArray]:
        if module.partition(".")[0] != "numpy":
            raise pickle.UnpicklingError(f"it holds a pickled {module}.{name}")
        return type("Array", (_PickledArray,), {})


READER = hdf5.Hdf5Reader("gaze", _recordings)
