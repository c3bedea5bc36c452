"""Files that are known for what they are and cannot be read, so that the message can say so."""

import gzip
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.tables.headers import AXES
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import TableFormat
from gazelab.errors import GazelabError

_AS_TABLE = "as CSV with the columns time_ms, x_px and y_px"
_BY_START = {
    rb"SR_RESEARCH": "an EyeLink EDF file, which only SR Research's own software reads. Convert it "
    "to ASC with their edf2asc or EDF Converter, and import the .asc file.",
    rb"0 {7}.{160}\d\d\.\d\d\.\d{4}\.": "in the European Data Format of EEG, and not EyeLink's "
    f"EDF. Read it with MNE or EEGLAB, and save the gaze channels {_AS_TABLE}.",
    rb"XDF:": "an XDF file of Lab Streaming Layer. Read it with pyxdf.load_xdf or MATLAB's "
    f"load_xdf, and save the gaze stream {_AS_TABLE}.",
    rb"MATLAB \d": f"a MAT file. Load it in MATLAB, and with writetable save the gaze {_AS_TABLE}.",
    rb"\x89HDF": f"HDF5, but neither Titta's nor ioHub's. Save the gaze {_AS_TABLE}.",
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])': "JSON, which has no common layout for gaze. Flatten "
    f"it, as with pandas.json_normalize, and save it {_AS_TABLE}.",
    rb"\xd0\xcf\x11\xe0": "a workbook of Excel 97-2003, or a program's own file. Open it in its "
    "program, and save the gaze as XLSX or as UTF-8 text.",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code when it is opened. Load it "
    f"yourself if you trust it, and save the gaze {_AS_TABLE}.",
    rb"(\xef\xbb\xbf)?\[(BeGaze|iView)\].*Table Header for": "SMI's older list of events. Export "
    "the samples with the IDF Converter, or BeGaze's Raw Data or Event Statistics.",
    rb"%YAML:1\.0": "Gazepoint Analysis' own file. Export the recording there, and import the "
    "file that ends in all_gaze.csv.",
}
_BY_SUFFIX = {
    ".idf": "SMI's binary IDF. Turn it into text with SMI's IDF Converter, or export it in BeGaze.",
    ".pldata": "Pupil Labs' own file. In Pupil Player, define the screen as a surface, export, and "
    "import gaze_positions_on_surface.",
    **dict.fromkeys(
        (".edat2", ".edat3"), "E-Prime's file of responses. Import the .gazedata file beside it."
    ),
}


def _what(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as unpacked:
                start = unpacked.read(4096)
        except (EOFError, OSError, zlib.error):
            return None  # The reader of tables says that it is damaged.
    known = (what for sign, what in _BY_START.items() if re.match(sign, start, re.DOTALL))
    return next(known, _BY_SUFFIX.get(path.suffix.lower()))


def recognises(path: Path) -> bool:
    return path.is_file() and _what(path) is not None


def read(path: Path, hints: Hints) -> NoReturn:
    raise GazelabError(f"{path} is {_what(path)}")


@dataclass(frozen=True)
class _HeadMounted(TableFormat):
    remedy: str = ""

    def recognises(self, header: Sequence[str], hints: Hints) -> bool:
        """Whoever names the gaze has mapped it to the screen."""
        return super().recognises(header, hints) and not any(map(hints.columns.get, AXES))

    def layout(self, table: Table, hints: Hints) -> NoReturn:
        raise GazelabError(
            f"{table.where} is from {self.name}, and its gaze lies in the scene camera's picture, "
            f"which moves with the head. {self.remedy}"
        )


FORMATS = (
    _HeadMounted(
        "Pupil Core",
        signs=("normposx", "worldindex|startframeindex"),
        unless="onsu?rf",
        remedy="In Pupil Player, define the screen as a surface with the Surface Tracker, export, "
        "and import gaze_positions_on_surface from the folder surfaces.",
    ),
    _HeadMounted(
        "Neon or Pupil Invisible",
        signs=("(start)?timestampns", "(gaze|fixation)xpx", "worn|azimuthdeg|sectionid"),
        unless=".*detected(on|in).*",
        remedy="Map it with Pupil Cloud's Marker Mapper or Reference Image Mapper, or with Neon "
        "Player's Surface Tracking, and import that export.",
    ),
    _HeadMounted(
        "Tobii Pro Glasses",
        signs=("recordingtimestamp.*", "gazepoint3dx.*"),
        remedy="Map it to a snapshot in Pro Lab and export again. Then give --column with x= the "
        "column Mapped gaze point X, and --coordinates image-px.",
    ),
)
