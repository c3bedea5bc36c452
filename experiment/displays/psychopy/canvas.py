"""Drawing shapes in a PsychoPy window, with OpenGL itself.

An `ImageStim` takes several frames to make. A texture can be sent a strip at a time between two
flips, and is drawn alike whatever the window's units and view.
"""

import ctypes
import math
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from pyglet import gl

from gazelab.experiment.displays.preloader import Bitmap, Bitmaps, bitmap_of
from gazelab.experiment.screens.drawables import Colour, Disc, Drawable, Footage, Rectangle

_STRIP_PIXELS = 128_000
_EDGES = 64
_TURNS = np.linspace(0, math.tau, _EDGES + 1)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


class Canvas:
    """The window's OpenGL context must be current. Its state is left as it was found."""

    def __init__(self, size_px: tuple[int, int], background: Colour) -> None:
        self._size_px, self._background = size_px, background
        self._drawn: Bitmaps = {}
        self._unused_textures: deque[int] = deque()

    def draw(self, shapes: Iterable[Drawable], loaded: Bitmaps) -> None:
        """A whole frame. A bitmap that is neither loaded nor in the last frame is made now."""
        before, self._drawn = self._drawn, {}
        with self._in_pixels():
            gl.glClearColor(*(level / 255 for level in self._background), 1)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
            for shape in shapes:
                if isinstance(shape, Rectangle):
                    gl.glColor3ub(*shape.colour)
                    gl.glRectf(shape.x, shape.y, shape.x + shape.width, shape.y + shape.height)
                elif isinstance(shape, Disc):
                    _disc(shape)
                elif isinstance(shape, Footage):
                    self._draw_bitmap(loaded[shape])
                else:
                    bitmap = before.get(shape) or loaded.get(shape) or bitmap_of(shape)
                    self._drawn[shape] = bitmap
                    self._draw_bitmap(bitmap)
        gl.glFlush()

    def add(self, bitmap: Bitmap) -> None:
        """Draw on top of what somebody else has drawn."""
        with self._in_pixels():
            self._draw_bitmap(bitmap)

    def send(self, bitmaps: Iterable[Bitmap], until_s: float) -> None:
        """Give the graphics card what there is time for. A frame must be drawn after this."""
        for bitmap in bitmaps:
            if time.perf_counter() >= until_s:
                return
            with self._in_pixels():
                while bitmap.rgba is not None and time.perf_counter() < until_s:
                    self._send(bitmap, math.ceil(_STRIP_PIXELS / bitmap.width_px))
                if bitmap.rgba is None:
                    _paste(bitmap, 1, 1)  # Drivers put off some work until the first use.

    def forget(self) -> None:
        self._drawn = {}
        self._delete_unused()

    def _draw_bitmap(self, bitmap: Bitmap) -> None:
        self._send(bitmap, bitmap.height_px)
        _paste(bitmap, *(bitmap.stretched_px or (bitmap.width_px, bitmap.height_px)))

    def _send(self, bitmap: Bitmap, rows: int) -> None:
        if bitmap.rgba is None:
            return
        if not bitmap.texture:
            bitmap.texture = _new_texture(bitmap.width_px, bitmap.height_px)
            weakref.finalize(bitmap, self._unused_textures.append, bitmap.texture)
        strip = bitmap.rgba[bitmap.rows_sent : bitmap.rows_sent + rows]
        place = 0, bitmap.rows_sent, bitmap.width_px, len(strip)
        gl.glBindTexture(gl.GL_TEXTURE_2D, bitmap.texture)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, *place, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, strip.ctypes.data
        )
        bitmap.rows_sent += len(strip)
        if bitmap.rows_sent == bitmap.height_px:
            bitmap.rgba = None

    def _delete_unused(self) -> None:
        while self._unused_textures:
            gl.glDeleteTextures(1, ctypes.byref(gl.GLuint(self._unused_textures.popleft())))

    @contextmanager
    def _in_pixels(self) -> Iterator[None]:
        self._delete_unused()
        gl.glPushAttrib(gl.GL_ALL_ATTRIB_BITS)
        gl.glPushClientAttrib(gl.GL_CLIENT_ALL_ATTRIB_BITS)
        for matrix in (gl.GL_MODELVIEW, gl.GL_PROJECTION):
            gl.glMatrixMode(matrix)
            gl.glPushMatrix()
            gl.glLoadIdentity()
        try:
            gl.glOrtho(0, *self._size_px, 0, -1, 1)
            gl.glViewport(0, 0, *self._size_px)
            gl.glUseProgram(0)
            gl.glActiveTexture(gl.GL_TEXTURE0)
            for feature in (
                *(gl.GL_TEXTURE_2D, gl.GL_DEPTH_TEST, gl.GL_STENCIL_TEST, gl.GL_SCISSOR_TEST),
                *(gl.GL_LIGHTING, gl.GL_CULL_FACE, gl.GL_POLYGON_SMOOTH),
            ):
                gl.glDisable(feature)
            gl.glEnable(gl.GL_BLEND)
            gl.glEnable(gl.GL_LINE_SMOOTH)
            gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
            gl.glLineWidth(1)
            gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 4)
            yield
        finally:
            for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
                gl.glMatrixMode(matrix)
                gl.glPopMatrix()
            gl.glPopClientAttrib()
            gl.glPopAttrib()


def _new_texture(width_px: int, height_px: int) -> int:
    texture, flat = gl.GLuint(), gl.GL_TEXTURE_2D
    gl.glGenTextures(1, ctypes.byref(texture))
    gl.glBindTexture(flat, texture)
    gl.glTexParameteri(flat, gl.GL_TEXTURE_MIN_FILTER, gl.GL_NEAREST)
    gl.glTexParameteri(flat, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)
    gl.glTexImage2D(
        flat, 0, gl.GL_RGBA8, width_px, height_px, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None
    )
    return int(texture.value)


def _paste(bitmap: Bitmap, width_px: int, height_px: int) -> None:
    gl.glEnable(gl.GL_TEXTURE_2D)
    gl.glBindTexture(gl.GL_TEXTURE_2D, bitmap.texture)
    gl.glColor3ub(255, 255, 255)
    gl.glBegin(gl.GL_QUADS)
    for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)):
        gl.glTexCoord2f(x, y)
        gl.glVertex2f(bitmap.left_px + x * width_px, bitmap.top_px + y * height_px)
    gl.glEnd()
    gl.glDisable(gl.GL_TEXTURE_2D)


def _disc(disc: Disc) -> None:
    """A band between two circles, whose edges are smoothed by lines."""
    half = max(1, disc.stroke) / 2
    radii = (disc.radius + half, disc.radius - half) if disc.stroke else (disc.radius, 0)
    circles = [radius * _CIRCLE + (disc.x, disc.y) for radius in radii]
    gl.glColor3ub(*disc.colour)
    gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
    edges = [(gl.GL_LINE_STRIP, circle) for circle in circles[: 2 if disc.stroke else 1]]
    for mode, corners in [(gl.GL_TRIANGLE_STRIP, np.hstack(circles)), *edges]:
        gl.glVertexPointer(2, gl.GL_DOUBLE, 0, corners.ctypes.data)
        gl.glDrawArrays(mode, 0, corners.size // 2)
    gl.glDisableClientState(gl.GL_VERTEX_ARRAY)
