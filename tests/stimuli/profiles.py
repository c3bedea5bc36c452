"""Colour profiles built from published primaries, and the sRGB that their colours amount to."""

import itertools
import struct

import numpy as np

D65, D50 = (0.3127, 0.3290), (0.3457, 0.3585)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
LEVELS = np.linspace(0, 1, 1024)


def srgb_light(coded):
    return np.where(coded > 0.04045, ((coded + 0.055) / 1.055) ** 2.4, coded / 12.92)


def srgb_levels(light):
    fine = np.linspace(0, 1, 1 << 14)
    return 255 * np.interp(light, srgb_light(fine), fine)


SPACES = {  # The chromaticities of red, green, blue and white, and the light of a coded value.
    "sRGB": ([(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)], D65, srgb_light),
    "Adobe RGB": ([(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)], D65, lambda v: v ** (563 / 256)),
    "Display P3": ([(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)], D65, srgb_light),
    "ProPhoto": ([(0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)], D50, lambda v: v**1.8),
}


def _xyz(x, y):
    return np.array([x / y, 1, (1 - x - y) / y])


def _to_xyz_d50(space):
    primaries, white, _ = SPACES[space]
    columns = np.column_stack([_xyz(*primary) for primary in primaries])
    gains = np.diag((_BRADFORD @ _xyz(*D50)) / (_BRADFORD @ _xyz(*white)))
    adapted = np.linalg.inv(_BRADFORD) @ gains @ _BRADFORD
    return adapted @ (columns * np.linalg.solve(columns, _xyz(*white)))


def as_srgb(coded, space):
    """Levels from 0 to 255 for colours that are coded from 0 to 1."""
    matrix = np.linalg.solve(_to_xyz_d50("sRGB"), _to_xyz_d50(space))
    return srgb_levels(SPACES[space][2](coded) @ matrix.T)


def _fixed(values):
    return np.rint(np.ravel(values) * 65536).astype(">i4").tobytes()


def _words(shares):
    return np.rint(np.ravel(shares) * 65535).astype(">u2").tobytes()


def _curve(light):
    return b"curv" + struct.pack(">4xI", len(LEVELS)) + _words(light(LEVELS))


def _profile(kinds, tags):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + _fixed(_xyz(*D50)), **tags}
    table, body, start = b"", b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += name + struct.pack(">II", start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(">I4xI12s12x4s28x", start + len(body), 0x02100000, kinds, b"acsp")
    header = (header + _fixed([0.9642, 1, 0.8249])).ljust(128, b"\0")
    return header + struct.pack(">I", len(tags)) + table + body


def rgb_profile(space):
    tags = {}
    for channel, column in zip((b"r", b"g", b"b"), _to_xyz_d50(space).T, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(column)
        tags[channel + b"TRC"] = _curve(SPACES[space][2])
    return _profile(b"mntrRGB XYZ ", tags)


def grey_profile(gamma):
    return _profile(b"mntrGRAYXYZ ", {b"kTRC": _curve(lambda coded: coded**gamma)})


def printed_light(inks):
    """Linear sRGB from a press whose inks, like real ones, also absorb some of the wrong light."""
    absorbed = np.array([[0.9, 0.5, 0.2], [0.2, 0.9, 0.6], [0, 0.1, 0.9], [1, 1, 1]])
    return np.prod(1 - inks[..., None] * absorbed, axis=-2)


def press_profile(points=9):
    inks = np.array([*itertools.product(np.linspace(0, 1, points), repeat=4)])
    xyz = printed_light(inks) @ _to_xyz_d50("sRGB").T
    table = b"mft2" + struct.pack(">4x3Bx", 4, 3, points) + _fixed(np.eye(3))
    table += struct.pack(">HH", 2, 2) + _words([0, 1] * 4) + _words(xyz / 2) + _words([0, 1] * 3)
    return _profile(b"prtrCMYKXYZ ", {b"A2B0": table})
