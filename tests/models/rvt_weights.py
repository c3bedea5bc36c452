"""Seeded stand-ins for RVT's checkpoints and input, the same with any version of PyTorch."""

import json
import zlib

import numpy as np

VARIANTS = [f"{data}_{size}" for data in ("gen1", "1mpx") for size in ("tiny", "small", "base")]


def seeded_weights(data, variant):
    """Every tensor that the authors' model has, each large enough that a wrong layer shows."""
    weights = {}
    for name, shape in json.loads((data / "rvt" / f"{variant}.json").read_text()).items():
        noise = np.random.default_rng(zlib.crc32(name.encode())).uniform(-1, 1, shape)
        if name.endswith("num_batches_tracked"):
            weights[name] = np.zeros(shape, np.int64)
        elif len(shape) > 1:
            weights[name] = np.float32(noise * np.sqrt(4 / np.prod(shape[1:])))
        elif name.endswith(("weight", "running_var", "gamma")):
            weights[name] = np.float32(1 + noise / 2)
        else:
            weights[name] = np.float32(noise / 4)
    return weights


def seeded_histograms(shape, windows=3):
    random = np.random.default_rng(0)
    size = windows, 20, *shape
    return (random.integers(0, 11, size) * (random.random(size) < 0.05)).astype(np.uint8)
