"""Comparing a study's folder before and after."""

from gazelab.files import sha256


def snapshot(folder):
    """Every file's hash, but for locks and derived results."""
    files = (p for p in folder.rglob("*") if p.is_file() and not {".locks", "results"} & {*p.parts})
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}
