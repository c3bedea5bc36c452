"""Columns that say which positions to trust."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers.questions import OptionsNeededError, Question
from gazelab.analysis.readers.tables import cells
from gazelab.analysis.readers.tables.headers import PREFIXES, Column
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError, listing
from gazelab.geometry import Mask

_VALID = ("left_valid", "right_valid", "valid")
FLAGS = (*_VALID, "left_lost", "right_lost", "lost", "on_surface")
LEAST_CONFIDENCE = 0.6


def columns_of(roles: Mapping[str, Column]) -> cells.Wanted:
    wanted: cells.Wanted = {role: (roles[role].at, "tag") for role in FLAGS if role in roles}
    if "confidence" in roles:
        wanted["confidence"] = roles["confidence"].at, "number"
    return wanted


def lost_on_tobii_scale(codes: NDArray[np.float32]) -> Mask:
    """Older Tobii trackers count from 0, certain, to 4, not found. From 2 the eye is a guess."""
    return (codes < 0) | (codes >= 2)


def lost_on_either_scale(codes: NDArray[np.float32]) -> Mask:
    """For formats in which later versions write 1 for valid. On Tobii's scale, 1 is rare."""
    as_flags = not (codes > 1).any() and np.count_nonzero(codes == 1) > np.count_nonzero(codes == 0)
    return codes <= 0 if as_flags else lost_on_tobii_scale(codes)


def decode(rows: pd.DataFrame, means_lost: Callable[[NDArray[np.float32]], Mask]) -> None:
    """Turn a format's codes into flags, and blank what else it measured of a lost eye."""
    for name in rows.filter(regex="_point_valid$").columns:
        lost = means_lost(codes := rows[name].to_numpy())
        rows[name] = np.where(np.isnan(codes), codes, ~lost)
        measures = list(rows.filter(regex=name.replace("point_valid", r"\w+_mm$")).columns)
        rows.loc[lost, measures] = np.nan


def flag(rows: pd.DataFrame, roles: Mapping[str, Column], table: Table, notes: list[str]) -> None:
    """Give each eye its `point_valid`, from the columns that `columns_of` asked for."""
    eyes = [eye for eye in PREFIXES if f"{eye}_x" in rows]
    if not eyes or not columns_of(roles):
        return
    values = {role: _values(rows, role, roles, table) for role in FLAGS if role in roles}
    codes = {role: values[role] for role in _VALID if role in values}
    invalid = _invalid(codes, rows, eyes, table.where) if codes else {}
    lost = {role: np.nan_to_num(each) != 0 for role, each in values.items() if "lost" in role}
    doubted = _unsure(rows, eyes, roles, table)
    if "on_surface" in values:
        doubted |= values["on_surface"] == 0
    for role in (*lost, "on_surface", "confidence"):
        if role in roles and (role != "confidence" or roles[role].named):
            notes.append(f"The column {table.header[roles[role].at]} says which gaze is left out.")
    for eye in eyes:
        own, name = _of_eye(invalid, eye, "valid"), f"{eye}_point_valid"
        if own is None and name in rows:  # The format's own flag, which no chosen one replaces.
            own = rows[name].to_numpy() == 0
        masks = [each for each in (own, _of_eye(lost, eye, "lost")) if each is not None]
        if masks or doubted.any():
            rows[name] = (~np.any([doubted, *masks], axis=0)).astype(np.float32)


def _values(
    rows: pd.DataFrame, role: str, roles: Mapping[str, Column], table: Table
) -> NDArray[np.float32]:
    name = table.header[roles[role].at]
    texts, codes = rows[role].cat.categories, rows[role].cat.codes.to_numpy()
    values = np.full(len(texts), np.nan, np.float32)
    try:
        for code in np.flatnonzero(np.bincount(codes)):  # Only the rows that are left count.
            values[code] = cells.flag(texts[code], name)
    except cells.NotANumberError as error:
        raise GazelabError(
            f"{table.where}, column {name}: found {error.text!r:.40}. Use 1 or true and 0 or "
            f"false, or ignore the column with --column {role}="
        ) from None
    return values[codes]


def _invalid(
    codes: Mapping[str, NDArray[np.float32]], rows: pd.DataFrame, eyes: list[str], where: str
) -> dict[str, Mask]:
    """Where each column of validity says lost. Its codes and the gaze tell which way it runs."""
    found = {float(code) for each in codes.values() for code in pd.unique(each) if code == code}
    in_words = not any(text[:1].isdigit() for role in codes for text in rows[role].cat.categories)
    moves = {eye: np.abs(rows[f"{eye}_x"].diff().to_numpy()) > 0 for eye in eyes}
    zero, other = [], []
    for role, each in codes.items():
        own = [eye for eye in eyes if role.startswith(eye)] or eyes
        seen = np.any([moves[eye] for eye in own], axis=0)
        zero.append(seen[each == 0])
        other.append(seen[each > 0])
    at_zero, at_other = np.concatenate(zero), np.concatenate(other)
    zero_seen, other_seen = (len(each) and each.mean() > 0.25 for each in (at_zero, at_other))
    if {0, 4} <= found <= {-1, 0, 1, 2, 3, 4} and (zero_seen or not other_seen):
        return {role: lost_on_tobii_scale(each) for role, each in codes.items()}
    if found <= {-1, 0, 1} and (in_words or at_other.any() or not zero_seen):
        return {role: each <= 0 for role, each in codes.items()}
    ignoring = " ".join(f"--column {role}=" for role in codes)
    text = (
        f"{where}: a validity column holds {listing(f'{code:g}' for code in sorted(found))}, and "
        "it is unclear which means valid. Use 1 for valid and 0 for lost. If lost positions are "
        f"empty, or none is lost, give {ignoring}"
    )
    without = {"columns": dict.fromkeys(codes, "")}
    raise OptionsNeededError(Question(text, tuple(ignoring.split()), without))


def _of_eye(masks: Mapping[str, Mask], eye: str, kind: str) -> "Mask | None":
    """An eye's own flag, else the one for both. A point of both eyes is lost when both are."""
    own = masks.get(PREFIXES[eye] + kind, masks.get(kind))
    if own is None and eye == "combined" and len(masks) == 2:
        return masks[f"left_{kind}"] & masks[f"right_{kind}"]
    return own


def _unsure(rows: pd.DataFrame, eyes: list[str], roles: Mapping[str, Column], table: Table) -> Mask:
    """Where the tracker had little confidence. A guessed column may be a participant's rating."""
    if "confidence" not in roles:
        return np.zeros(len(rows), bool)
    confidence, name = rows["confidence"], table.header[roles["confidence"].at]
    low: Mask = (confidence < LEAST_CONFIDENCE).to_numpy(copy=True)
    if roles["confidence"].named:
        return low
    kept = low & rows[[f"{eye}_x" for eye in eyes]].notna().any(axis=1).to_numpy()
    if kept.any() and confidence.max() <= 1:
        text = (
            f"{table.where}: {kept.sum()} positions have a {name} under {LEAST_CONFIDENCE}. Give "
            f'--column "confidence={name}" to count them as lost, or keep them with '
            "--column confidence="
        )
        choice = {"columns": {"confidence": name}}
        raise OptionsNeededError(Question(text, ("--column", f"confidence={name}"), choice))
    return np.zeros(len(rows), bool)
