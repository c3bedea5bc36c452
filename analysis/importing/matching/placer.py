"""Giving each stimulus of a recording its rectangle on the screen."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace as changed
from functools import cache
from pathlib import Path

from gazelab.analysis.importing.matching.image_names import (
    ImageCatalogue,
)
from gazelab.analysis.importing.matching.placement import on_screen, placed
from gazelab.analysis.readers.recording import Media, Recording
from gazelab.errors import GazelabError
from gazelab.geometry import Rect, Screen
from gazelab.session.blocks import in_order
from gazelab.stimuli.images import image_shape
from gazelab.stimuli.video.timing import Timing


class Placer:
    def __init__(
        self,
        catalogue: ImageCatalogue,
        timing: Callable[[Media], Timing | None],
        placement: str | None,
        notes: list[str],
    ) -> None:
        """It adds to `notes`."""
        self.catalogue, self.placement, self.notes = catalogue, placement, notes
        self._timing, self._file_shape = timing, cache(image_shape)

    def look_over(self, runs: Sequence[Recording]) -> None:
        """Decode the images side by side. A damaged one is reported when it is placed."""

        def decode(file: Path) -> None:
            with suppress(GazelabError):
                self._file_shape(file)

        shown = dict.fromkeys(media for run in runs for media in run.media)
        list(in_order(decode, {m.file for m in shown if m.file and not self._timing(m)}))

    def placed(self, run: Recording) -> Recording:
        run = run.with_media({m: changed(m, rect=self._rect(m, run.screen)) for m in run.media})
        return on_screen(run, lambda m: self._shape(m, run.screen)) if run.in_image_px else run

    def _shape(self, media: Media, screen: Screen) -> tuple[int, int]:
        if media.is_screen:
            return screen.height_px, screen.width_px
        if timing := self._timing(media):
            return timing.shape
        scenes = self.catalogue.scenes
        return self._file_shape(media.file) if media.file else scenes[media.image.scene].shape

    def _rect(self, media: Media, screen: Screen) -> Rect:
        """Where the image lay: by the file, else by the option."""
        height, width = shape = self._shape(media, screen)
        if media.is_screen:
            return Rect(0, 0, width, height)
        if (rect := media.anchor.rect(width, height) if media.anchor else media.rect) is None:
            return placed(media.name, shape, screen, self.placement)
        if abs(rect.width_px / rect.height_px * height / width - 1) > 0.02:
            self.notes.append(
                f"{media.name} was shown at {rect.width_px:g}x{rect.height_px:g} pixels, in "
                f"other proportions than its image's {width}x{height}. Is it that image?"
            )
        if self.placement and rect != placed(media.name, shape, screen, self.placement):
            self.notes.append("--placement is not used where the file states the rectangle.")
        return rect
