"""Keeping the screen alive while the tracker answers, starts or changes its rate."""

from collections.abc import Callable
from concurrent.futures import Future

from gazelab.experiment.inputs.key_presses import key_name
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.loop.prompts import ask, operator_words, prompt, titled, waiting, worded
from gazelab.experiment.screens.views import Blank, Page, View
from gazelab.experiment.trackers.blocking_calls import T, TrackerError

_BLANK = Blank()


def await_call(
    loop: FrameLoop, call: Future[T], view: View | Callable[[], View] = _BLANK, *, tries: int = 1
) -> T:
    """Keep a view up until a call to the tracker returns. Each try has the whole time limit."""
    start_us, limit_s = loop.tracker.now_us(), tries * loop.waits.call_s
    loop.watchdog.call = call
    while not call.done():
        loop.frame_or_pause(view() if callable(view) else view)
        if loop.flip_us - start_us > limit_s * 1e6:
            raise TrackerError(f"The tracker has not answered for {limit_s:g} s.")
    return call.result()


def start_tracker(loop: FrameLoop) -> None:
    """Return once samples arrive: a tracker can accept the call and still send nothing."""
    watchdog, wait = loop.watchdog, waiting(loop)
    watchdog.armed = False
    await_call(loop, loop.tracker.start(loop.feed), wait)
    loop.feed.notices.clear()
    watchdog.arm()
    loop.frame_or_pause(wait)
    while watchdog.silent_us and watchdog.silent_us <= 5 * loop.waits.silence_s * 1e6:
        loop.frame_or_pause(wait)
    await_samples(loop)


def await_samples(loop: FrameLoop) -> None:
    """Hold the session while the tracker is silent, so that no image is shown unrecorded."""
    loop.watchdog.check()
    if loop.watchdog.silent_us <= loop.waits.silence_s * 1e6:
        return
    detail = "The tracker is connected but sends no samples."
    loop.log("paused", cause="silence", detail=detail)
    words = operator_words(loop)
    page = Page(titled(words, "silence"), worded(words, r="reconnect"))
    presses = prompt(loop, "silence", lambda: page)
    while loop.watchdog.silent_us:
        if key_name(next(presses)) == "r":
            raise TrackerError(f"{detail} Close any other program that uses it.")
        loop.watchdog.check()
    loop.log("continued")


def keep_rate(loop: FrameLoop) -> None:
    """Put the tracker's rate back. If it will not go, the operator decides and it is logged."""
    wanted_hz = loop.protocol.tracker.rate_hz
    accepted_hz = wanted_hz, loop.rate_hz
    while (rate_hz := await_call(loop, loop.tracker.restore_rate())) not in accepted_hz:
        words = operator_words(loop)
        page = titled(words, "rate", rate_hz=f"{rate_hz:g}", wanted_hz=f"{wanted_hz:g}")
        if ask(loop, "rate", page, worded(words, r="try_again", space="go_on"), watch=True) != "r":
            break
    if rate_hz != loop.rate_hz:
        loop.log("rate_changed", rate_hz=rate_hz, wanted_hz=wanted_hz)
    loop.rate_hz, loop.rate_in_doubt = rate_hz, False
