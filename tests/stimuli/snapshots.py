"""Comparing a study's folder before and after."""

from gazelab.files import sha256

_NOT_KEPT = {".locks", "results", ".gazelab-files.json"}


def snapshot(folder):
    """Every file's hash, but for locks and derived results."""
    files = (p for p in folder.rglob("*") if p.is_file() and not _NOT_KEPT & {*p.parts})
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}
