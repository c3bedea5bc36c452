"""`gazelab` over the fake device, in a process of its own: python -m tests.experiment.launch

The first argument holds options as JSON. Prompts and views are announced on standard output, and
standard input takes `look X Y`, `answer` and, without a window, `keys ...`.
"""

import contextlib
import json
import sys
import threading
from pathlib import Path

import click

from gazelab.cli import main
from gazelab.experiment.displays.psychopy import open_display
from gazelab.experiment.lab import Lab
from gazelab.experiment.screens.views import Dot, Stimulus
from tests.experiment import fake_tobii, rigs


def fail_at_joined_characters():
    """As pyglet 1.4.11 does on Windows."""
    from pyglet.font import base

    clusters = base.get_grapheme_clusters
    base.get_grapheme_clusters = lambda text: [chr(ord(each)) for each in clusters(text)]


def launch(
    arguments,
    replay=None,
    window=True,
    sent=None,
    hang_at_image=False,
    windows_text=False,
    typed=None,
    blinks=True,
):
    device = fake_tobii.install(
        fake_tobii.FakeDevice(replay=replay and fake_tobii.read_recording(Path(replay)))
    )
    keys, last, answered = [], [None], threading.Event()
    if not blinks:
        device.blink_us = 0
    if windows_text:
        fail_at_joined_characters()

    @contextlib.contextmanager
    def watched_display(protocol, now_us):
        with open_display(protocol, now_us) if window else contextlib.nullcontext() as display:
            if not window:
                display = rigs.RealTime(now_us)
                display.inputs = lambda: [rigs.key(keys.pop(0), now_us()) for _ in range(len(keys))]
            show = display.show
            display.show = lambda page: (show(page), watch(page.view))[0]
            yield display

    def watch(view):
        if type(view) is not last[0] or isinstance(view, Dot):
            device.looks_at = rigs.target_of(view)
        if type(view) is not last[0]:
            print("@view", type(view).__name__, flush=True)
        if hang_at_image and isinstance(view, Stimulus):
            device.silent = True
            device.hangs.add("all")
        last[0] = type(view)

    def announce(prompt):
        print("@prompt", prompt, flush=True)
        return []

    def obey():
        for command, *words in map(str.split, stdin):
            if command == "look":
                device.looks_at = tuple(map(float, words))
            elif command == "answer":
                answered.set()
            else:
                keys.extend(words)

    def prompt(*_, **__):
        print("@terminal question", flush=True)
        answered.wait()
        return typed

    if typed:
        click.prompt = prompt
    stdin = open(0, closefd=False)  # noqa: SIM115 Its own, so that the thread may outlive Python.
    threading.Thread(target=obey, daemon=True).start()
    try:
        main(
            arguments, obj=Lab(open_display=watched_display, operator=announce, waits=rigs.HURRIED)
        )
    finally:
        if sent:
            Path(sent).write_text(json.dumps(device.sent))


if __name__ == "__main__":
    launch(sys.argv[2:], **json.loads(sys.argv[1]))
