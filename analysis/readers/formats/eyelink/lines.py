"""An ASC file's lines, sorted into samples and the rest, many thousands at a time."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute

from gazelab.analysis.readers.formats.eyelink.log import Block, Log
from gazelab.analysis.readers.formats.eyelink.samples import Samples
from gazelab.geometry import Indices, Mask
from gazelab.tabular.archives import unpacked

CHUNK_BYTES = 1 << 21
_UNUSED = r"^(SFIX|[SE]SACC|[SE]BLINK|FIXUPDATE|INPUT)\s|^$"
_SAMPLE = r"^\d{4,}([.,]\d)?(\s+(-?\d+[.,]\d|\.)){3}(\s|$)"


def parse(path: Path, notes: list[str], chunk_bytes: int = CHUNK_BYTES) -> tuple[Log, Samples]:
    """Go through the file once. It adds to `notes`."""
    log = Log(path)
    samples, first_line, rest = Samples(log), 1, b""
    for chunk in unpacked(path, chunk_bytes):
        text = (rest + chunk).removeprefix(codecs.BOM_UTF8)
        if b"\n" not in text:
            text = text.replace(b"\r", b"\n")
        lines, rest = _whole_lines(text)
        _sort(lines, first_line, log, samples)
        first_line += len(lines)
        if len(rest := rest.rstrip(b"\0")) > CHUNK_BYTES:
            raise log.problem(first_line, f"it is longer than {CHUNK_BYTES:,} bytes")
    if log.recording and _is_torn(rest, log.recording):
        notes.append(f"{path}: the last line is cut short, and is left out.")
    else:
        _sort(_whole_lines(rest + b"\n")[0], first_line, log, samples)
    if log.strays:
        notes.append(
            f"{path}: lines that are not understood, or are samples outside START and END, are "
            f"left out: {len(log.strays)}. The first is line {min(log.strays)}."
        )
    return log, samples


def _is_torn(last_line: bytes, block: Block) -> bool:
    """Of a line without its end, only a sample that has reached its flags is surely whole."""
    cells = last_line.split()
    if not cells or cells[0] == b"END":
        return False
    return not (len(cells) == block.cells and re.fullmatch(rb"[.A-Z]{3,}", cells[-1]))


def _whole_lines(text: bytes) -> tuple[pa.Array, bytes]:
    """The lines, trimmed, and what follows the last."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    offsets = np.append(0, ends).astype(np.int32)
    lines = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(text))
    return compute.ascii_trim_whitespace(lines), text[offsets[-1] :]


def _sort(lines: pa.Array, first_line: int, log: Log, samples: Samples) -> None:
    initials = compute.binary_slice(lines.view(pa.binary()), 0, 1)
    numeric = compute.ascii_is_decimal(initials.view(pa.string())).to_numpy(zero_copy_only=False)
    for start, stop, block in _stretches(lines, np.flatnonzero(~numeric), first_line, log):
        at = start + np.flatnonzero(numeric[start:stop])
        if block and len(at):
            samples.add(block, lines.take(at), first_line + at)
        elif len(at):
            log.strays += (first_line + at[_matching(lines.take(at), _SAMPLE)]).tolist()


def _stretches(
    lines: pa.Array, worded: Indices, first_line: int, log: Log
) -> Iterator[tuple[int, int, Block | None]]:
    """Log the `worded` lines, and give each stretch of lines with the block that it lies in."""
    used = worded[~_matching(lines.take(worded), _UNUSED)]
    start, block = 0, log.recording
    for at, raw in zip(used.tolist(), lines.take(used).view(pa.binary()).to_pylist(), strict=True):
        log.add(first_line + at, raw)
        if log.recording is not block:
            yield start, at, block
            start, block = at, log.recording
    yield start, len(lines), block


def _matching(lines: pa.Array, pattern: str) -> Mask:
    found = compute.match_substring_regex(lines.view(pa.binary()), pattern)
    mask: Mask = found.to_numpy(zero_copy_only=False)
    return mask
