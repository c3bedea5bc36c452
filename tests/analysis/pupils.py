"""Sessions whose pupil is known."""

import numpy as np

from gazelab.session.columns import read_columns, write_columns
from gazelab.session.info import Device
from tests.analysis.lab_trials import add_trials, at_us


def add_pupils(study, participant, trials, size, unit="mm", looks=None, **info):
    """`size(number, time_s)` is a trial's pupil from 1 s before its onset, for one eye."""
    device = Device(model="test", rate_hz=100, pupil_unit=unit)
    add_trials(study, participant, trials, looks, device=device, **info)
    columns = read_columns(path := study.sessions_folder / participant / "gaze.tsv")
    time_us, sizes = columns["system_time_us"].astype(np.int64), []
    for trial in trials:
        time_s = (time_us - at_us(trial.number)) / 1e6
        time_s = time_s[(time_s >= -1) & (time_s < 5)]
        sizes.append(size(trial.number, time_s) + 0 * time_s)
    columns |= {"system_time_us": time_us, f"left_{device.pupil_column}": np.concatenate(sizes)}
    path.unlink()
    write_columns(path, columns)


def widening(time_s, by):
    """From 0.2 to 0.6 s after the onset, and back by 4 s."""
    return by * np.interp(time_s, (0.2, 0.6, 3, 4), (0, 1, 1, 0))
