"""Gaze whose fixations are known."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Simulated:
    time_s: np.ndarray
    deg: np.ndarray
    """(samples, 2), without noise."""
    onsets_s: np.ndarray
    offsets_s: np.ndarray
    places_deg: np.ndarray


def scanpath(rate_hz, fixations=30, seed=0):
    """Fixations of 200-500 ms, with smooth saccades of 3-8 degrees between them."""
    random = np.random.default_rng(seed)
    places = [np.zeros(2)]
    while len(places) < fixations:
        if 3 < np.linalg.norm((place := random.uniform(-10, 10, 2)) - places[-1]) < 8:
            places.append(place)
    places = np.array(places)
    saccades_s = 0.021 + 0.0022 * np.linalg.norm(np.diff(places, axis=0), axis=1)
    durations_s = random.uniform(0.2, 0.5, fixations)
    offsets_s = np.cumsum(durations_s + np.r_[0, saccades_s])
    onsets_s = offsets_s - durations_s
    time_s = np.arange(0, offsets_s[-1], 1 / rate_hz)
    knots_s = np.column_stack([onsets_s, offsets_s]).ravel()
    nth, share = np.divmod(np.interp(time_s, knots_s, np.arange(fixations).repeat(2)), 1)
    eased = nth + (1 - np.cos(np.pi * share)) / 2
    deg = np.column_stack([np.interp(eased, np.arange(fixations), axis) for axis in places.T])
    return Simulated(time_s, deg, onsets_s, offsets_s, places)


def noise(length, sd_deg, seed=0, taps=1):
    """(length, 2), each value an average over `taps` white ones."""
    white = np.random.default_rng(seed).normal(0, sd_deg, (2, length + taps - 1))
    return np.column_stack([np.convolve(w, np.ones(taps), "valid") for w in white]) / taps**0.5


def steps(rate_hz, places, each_s=0.5):
    """Time, x and y of gaze that jumps from place to place in no time, as a mouse's can."""
    x, y = np.repeat(np.array(places, float), round(each_s * rate_hz), axis=0).T.copy()
    return np.arange(len(x)) / rate_hz, x, y
