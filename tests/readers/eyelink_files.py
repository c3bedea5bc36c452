"""ASC files with known gaze, and a reading of any such file that is too simple to be wrong."""

import gzip

import numpy as np

from tests.readers.recordings import POINTS

PREAMBLE = """** CONVERTED FROM a.edf using edfapi 4.2.1
** EYELINK II CL v6.12 Feb  1 2018 (EyeLink Portable Duo)
** SERIAL NUMBER: CLU-1
**

MSG\t100 DISPLAY_COORDS 0 0 1919 1079
"""
SIZE = {"screen_mm": (528, 297), "distance_mm": 650}


def block(start_ms, messages=(), eyes="LEFT", rate_hz=500, more="\t...", samples=True, seed=0):
    """Half a second on each of the `POINTS`. `messages` are pairs of a time in it and a text."""
    names, count = eyes.split(), rate_hz * 2
    rng = np.random.default_rng([seed, start_ms])
    px = np.repeat(POINTS, count // 4, axis=0) + rng.normal(0, 1, (len(names), count, 2))
    lines = [(start_ms + at, f"MSG\t{start_ms + at} {text}") for at, text in messages]
    for n in range(count if samples else 0):
        time_ms = start_ms + n * 1000 / rate_hz
        cells = "".join(f"\t{x:7.1f}\t{y:7.1f}\t{1000 + n % 7:7.1f}" for x, y in px[:, n])
        lines.append((time_ms, f"{time_ms:.10g}{cells}{more}"))
    for n, (x, y) in enumerate(POINTS):
        first, last = start_ms + 500 * n + 6, start_ms + 500 * n + 478
        for shift, name in enumerate(names):
            lines.append((last, f"EFIX {name[0]}   {first}\t{last}\t474\t{x + shift}\t{y}\t1000"))
    sides = "\t".join(names)
    kinds = ("EVENTS", "SAMPLES") if samples else ("EVENTS",)
    head = [f"START\t{start_ms} \t{sides}\t" + "\t".join(kinds), "PRESCALER\t1", "PUPIL\tAREA"]
    head += (f"{kind}\tGAZE\t{sides}\tRATE\t{rate_hz:7.2f}\tTRACKING\tCR" for kind in kinds)
    body = [text for _, text in sorted(lines, key=lambda line: line[0])]
    return "\n".join([*head, *body, f"END\t{start_ms + 2000} \tSAMPLES\tEVENTS\n"])


def said(time_ms, *texts):
    return "".join(f"MSG\t{time_ms} {text}\n" for text in texts)


def trial(start_ms, messages=(), before=(), after=(), **options):
    return (
        said(start_ms - 50, f"TRIALID {start_ms // 1000}", *before)
        + block(start_ms, messages, **options)
        + said(start_ms + 2050, *after, "TRIAL_RESULT 0")
    )


def asc(folder, *parts, name="p1.asc"):
    (folder / name).write_bytes((PREAMBLE + "".join(parts)).encode("latin-1"))
    return folder / name


def naive(path):
    """Each eye's x, y and pupil, and the tracker's fixations as start, end, x and y."""
    samples, fixations, eyes = {}, [], []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="latin-1") as file:
        for line in file:
            words = line.split()
            if line.startswith("START"):
                eyes = [word.lower() for word in words if word in ("LEFT", "RIGHT")]
            elif line.startswith("EFIX"):
                fixations.append([float(words[n]) for n in (2, 3, 5, 6)])
            elif line[0].isdigit():
                for n, eye in enumerate(eyes):
                    cells = words[1 + 3 * n : 4 + 3 * n]
                    row = [np.nan if cell == "." else float(cell) for cell in cells]
                    samples.setdefault(eye, []).append(row)
    return {eye: np.array(rows) for eye, rows in samples.items()}, np.array(fixations)
