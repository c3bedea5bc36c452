"""Scenes from DSEC: each RGB frame with the events before it, in one pixel frame."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path
from random import Random

import numpy as np

from gazelab.errors import GazelabError, listing, suggest
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.adding.cuts import ALL, check_length
from gazelab.stimuli.adding.source_files import check_count, share_out
from gazelab.stimuli.dsec.download import DsecSequence, find_sequences
from gazelab.stimuli.dsec.writing import SceneWriter
from gazelab.stimuli.frames import DSEC_STYLE, WARM_UP_MS, FrameStyle
from gazelab.stimuli.scenes import Scene

Picks = dict[DsecSequence, list[range]]
"""The frames of each scene, of which a still one has one."""
Stretches = Callable[[DsecSequence], list[range]]
"""Gives all the scenes that a sequence could give, in the order of their first frames."""


def dsec_scenes(
    folder: Path,
    download: Path,
    *,
    frames: Sequence[str] = (),
    count: int = 20,
    seed: int = 0,
    depth_m: float | None = None,
    clip_s: float | None = None,
    warm_up_ms: float = WARM_UP_MS,
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """The frames named like `zurich_city_09_b:120`, or else `count` spread over the sequences.

    With `clip_s` they are clips of that length, which start there and of which spread ones do not
    overlap.
    """
    if clip_s is not None:
        check_length(clip_s)
    if not (depth_m is None or depth_m >= 1) or not 0 <= warm_up_ms <= 10_000:
        raise GazelabError("The depth must be 1 m or more, and the warm-up 0 to 10000 ms.")
    whole, lacks = find_sequences(download)
    if not whole:
        raise GazelabError(
            " ".join([f"{download} holds no whole DSEC sequence.", *list(lacks.values())[:3]])
            + " Unpack the left events, left images, image timestamps and calibration below it."
        )
    stretches = cache(partial(_stretches, style=style, clip_s=clip_s))
    what = "frames" if clip_s is None else "clips" if clip_s == ALL else f"clips of {clip_s:g} s"
    if frames:
        needs = "image" if clip_s is None else "start of such a clip"
        needs += f" with {style.window_ms:g} ms of events before it"
        picks = _named(frames, whole, lacks, stretches, needs)
    elif clip_s == ALL:
        picks = {sequence: _apart(stretches(sequence)) for sequence in whole.values()}
    else:
        picks = _spread(count, seed, whole, stretches, what)
    check_count(total := sum(map(len, picks.values())))

    def made() -> Iterator[tuple[str, Scene]]:
        for sequence, chosen in picks.items():
            writer = SceneWriter(folder, sequence, style, depth_m)
            for each in chosen:
                if clip_s is None:
                    yield writer.still(each.start, round(warm_up_ms * 1000))
                else:
                    yield writer.clip(each)

    return dict(tracked(made(), "Reading DSEC", total, progress))


def _named(
    frames: Sequence[str],
    whole: Mapping[str, DsecSequence],
    lacks: Mapping[str, str],
    stretches: Stretches,
    needs: str,
) -> Picks:
    check_count(len(frames))
    named: dict[DsecSequence, list[int]] = {}
    for text in frames:
        if not (match := re.fullmatch(r"(.+)[:/\\_](\d{1,9})(\.png)?", text.strip().lower())):
            raise GazelabError(f"{text!r} names no frame. Write it like {next(iter(whole))}:120.")
        name = next((n for n in whole if n.lower() == match[1]), match[1])
        if name not in whole:
            raise GazelabError(
                lacks.get(name) or f"There is no sequence {name}. {suggest(name, whole)}"
            )
        named[whole[name]] = sorted({*named.get(whole[name], ()), int(match[2])})
    picks = {}
    for sequence, numbers in named.items():
        usable = {each.start: each for each in stretches(sequence)}
        if wrong := sorted(set(numbers) - set(usable)):
            found = "It is too short. Give a smaller --clip-s."
            if usable:
                found = f"It has {len(usable)} such frames, from {min(usable)} to {max(usable)}."
            raise GazelabError(
                f"{sequence.name} has no {needs} at frame {listing(map(str, wrong))}. {found}"
            )
        picks[sequence] = [usable[number] for number in numbers]
    return picks


def _spread(
    count: int, seed: int, whole: Mapping[str, DsecSequence], stretches: Stretches, what: str
) -> Picks:
    """As many scenes from each sequence, one from the middle half of each equal part of it."""
    rng = Random(seed)  # Only `random()` is promised to give the same numbers in every Python.
    usable = {s: _apart(stretches(s)) for s in sorted(whole.values(), key=lambda _: rng.random())}
    shares = share_out(count, [len(frames) for frames in usable.values()])
    if sum(shares) < count:
        raise GazelabError(f"The download has only {sum(shares)} {what}. Give a smaller --count.")
    picks = {}
    for (sequence, frames), share in zip(usable.items(), shares, strict=True):
        if share:
            parts = pairwise(len(frames) * n // share for n in range(share + 1))
            picks[sequence] = [
                frames[a + int((b - a) * (0.25 + rng.random() / 2))] for a, b in parts
            ]
    return dict(sorted(picks.items(), key=lambda pick: pick[0].name))


def _usable(sequence: DsecSequence, style: FrameStyle) -> list[int]:
    if not (frames := sequence.usable_frames(style.window_us)):
        raise GazelabError(
            f"No image in {sequence.images} was taken during {sequence.events}, going by "
            f"{sequence.timestamps}. Check that all three are of one sequence."
        )
    return frames


def _stretches(sequence: DsecSequence, style: FrameStyle, clip_s: float | None) -> list[range]:
    usable = _usable(sequence, style)
    if clip_s is None:
        return [range(frame, frame + 1) for frame in usable]
    if len(steps_us := np.diff(sequence.times_us)) == 0 or steps_us.min() < 100:
        raise GazelabError(f"The times in {sequence.timestamps} do not rise. Download it again.")
    length = None if clip_s == ALL else max(2, round(1e6 * clip_s / float(np.median(steps_us))))
    stretches = []
    for _, places in groupby(enumerate(usable), lambda pair: pair[1] - pair[0]):
        run = [frame for _, frame in places]
        starts = range(run[0], run[-1] + 2 - (length or 2))
        stretches += [range(start, start + length if length else run[-1] + 1) for start in starts]
    return stretches


def _apart(stretches: Sequence[range]) -> list[range]:
    """Those that share no frame."""
    kept: list[range] = []
    for each in stretches:
        if not kept or each.start >= kept[-1].stop:
            kept.append(each)
    return kept
