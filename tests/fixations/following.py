"""Gaze that follows a target, and whose labels are known."""

import numpy as np

FINE_HZ = 2000


def straight(speed, direction=0.5):
    return lambda t: speed * t * np.exp(1j * direction)


def circular(speed, radius=6):
    return lambda t: radius * (np.exp(1j * speed * t / radius) - 1)


def reversing(speed, period_s=2):
    """To and fro as a pendulum does, at this mean speed."""
    return lambda t: speed * period_s / 4 * np.sin(2 * np.pi * t / period_s) + 0j


def zigzag(speed, period_s=1.6):
    return lambda t: speed * period_s / 2 / np.pi * np.arcsin(np.sin(2 * np.pi * t / period_s)) + 0j


def rest(duration_s, drift_deg_s=0):
    return "fixation", straight(drift_deg_s, 2)(_times(duration_s))


def pursuit(path, duration_s):
    return "pursuit", path(_times(duration_s))


def saccade(deg):
    time_s = _times(0.021 + 0.0022 * abs(deg))
    return "saccade", deg * (1 - np.cos(np.pi * time_s / time_s[-1])) / 2 + 0j


def lagging(path, duration_s, every_s=0.4, gain=0.75):
    """Pursuit that falls behind, with the saccades by which it catches up."""
    events = []
    for start_s in np.arange(0, duration_s, every_s):
        way = path(start_s + _times(every_s)) - path(start_s)
        events += [("pursuit", gain * way), saccade((1 - gain) * way[-1])]
    return events[:-1]


def recorded(events, rate_hz, noise_deg=0.02, seed=0):
    """Time, x, y and the true label of each sample. Each event starts where the last one ended."""
    origins = np.cumsum([0, *(way[-1] for _, way in events[:-1])])
    deg = np.concatenate([at + way for at, (_, way) in zip(origins, events, strict=True)])
    labels = np.concatenate([[kind] * len(way) for kind, way in events])
    time_s = np.arange(0, (len(deg) - 1) / FINE_HZ, 1 / rate_hz)
    kept = np.rint(time_s * FINE_HZ).astype(int)
    dx, dy = np.random.default_rng(seed).normal(0, noise_deg, (2, len(kept)))
    return time_s, deg.real[kept] + dx, deg.imag[kept] + dy, labels[kept]


def _times(duration_s):
    return np.arange(round(duration_s * FINE_HZ)) / FINE_HZ
