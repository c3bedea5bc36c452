"""The computer's own clock, which every process reads alike."""

import time


def real_time_us() -> int:
    return time.perf_counter_ns() // 1000
