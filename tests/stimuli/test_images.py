"""Image files as cameras, phones and editors save them."""

import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from gazelab.analysis.maps.map_files import read_map
from gazelab.files import sha256
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import SceneImage, write_scenes
from gazelab.study import Study
from tests.stimuli import profiles
from tests.studies import make_study

WIDE = ["Adobe RGB", "Display P3", "ProPhoto"]
COLOURS = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
RAMP = np.tile(np.arange(256, dtype=np.uint8), (4, 1))


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study", "free-viewing").folder


@pytest.fixture
def given(tmp_path):
    (folder := tmp_path / "given").mkdir()
    Image.fromarray(COLOURS).save(folder / "plain.png")
    return folder


def write_deep_png(path, pixels, profile=None):
    """Pillow writes no 16-bit colour."""
    height, width, _ = pixels.shape
    chunks = [b"IHDR" + struct.pack(">IIBB3x", width, height, 16, 2)]
    chunks += [b"iCCPp\0\0" + zlib.compress(profile)] if profile else []
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks += [b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def assert_close(found, right, mean=0.4, most=2):
    errors = np.abs(found - right)
    assert errors.mean() < mean
    assert np.percentile(errors, 99.5) < most


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".jpg"])
@pytest.mark.parametrize("space", WIDE)
def test_a_photograph_is_converted_to_srgb_by_its_profile(tmp_path, space, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(COLOURS).save(path, icc_profile=profiles.rgb_profile(space), lossless=True)
    with Image.open(path) as stored:
        right = profiles.as_srgb(np.asarray(stored) / 255, space)
    assert_close(read_rgb(path), right)


def test_a_camera_s_mark_stands_for_the_adobe_rgb_profile(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    exif[ExifTags.Base.Orientation] = 3
    Image.fromarray(COLOURS).save(path := tmp_path / "_DSC0001.JPG", exif=exif)
    with Image.open(path) as stored:
        right = profiles.as_srgb(np.asarray(stored)[::-1, ::-1] / 255, "Adobe RGB")
    assert_close(read_rgb(path), right, most=0.6)


@pytest.mark.parametrize("space", WIDE)
def test_16_bit_colour_is_converted_too(tmp_path, space):
    deep = np.random.default_rng(1).integers(0, 1 << 16, COLOURS.shape)
    write_deep_png(path := tmp_path / "a.png", deep, profiles.rgb_profile(space))
    assert_close(read_rgb(path), profiles.as_srgb(deep / 65535, space), mean=0.5, most=4)


@pytest.mark.parametrize("suffix", [".tif", ".jpg"])
def test_press_colours_are_those_of_the_inks(tmp_path, suffix):
    inks = np.random.default_rng(2).integers(0, 230, (48, 64, 4), np.uint8)
    path = tmp_path / f"a{suffix}"
    Image.frombytes("CMYK", (64, 48), inks.tobytes()).save(
        path, icc_profile=profiles.press_profile()
    )
    with Image.open(path) as stored:
        right = profiles.srgb_levels(profiles.printed_light(np.asarray(stored) / 255))
    assert_close(read_rgb(path), right, mean=0.6, most=4)


@pytest.mark.parametrize("gamma", [1, 1.8])
@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2"])
def test_grey_follows_its_profile_at_its_full_depth(tmp_path, kind, gamma):
    white = np.iinfo(kind).max
    grey = (np.linspace(0, 1, 1000)[None] ** 2 * white).astype(kind)
    Image.fromarray(grey).save(path := tmp_path / "a.tif", icc_profile=profiles.grey_profile(gamma))
    assert_close(read_rgb(path), profiles.srgb_levels((grey[..., None] / white) ** gamma), most=1)


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_transparency_stays_mid_grey_beside_converted_colours(tmp_path, mode):
    pixels = np.array([[(60, 160, 90, 255), (0, 0, 0, 0)]], np.uint8)
    image = Image.fromarray(pixels).convert(mode)
    image.save(path := tmp_path / "a.png", icc_profile=profiles.rgb_profile("ProPhoto"))
    colour, clear = read_rgb(path)[0]
    assert colour == pytest.approx(profiles.as_srgb(pixels[0, 0, :3] / 255, "ProPhoto"), abs=1)
    assert clear.tolist() == [128] * 3


@pytest.mark.parametrize(
    "profile",
    [None, profiles.rgb_profile("sRGB"), profiles.press_profile(2), profiles.grey_profile(1)],
    ids=["none", "sRGB", "of other inks", "of grey"],
)
def test_srgb_pixels_stay_exactly_as_they_are(tmp_path, profile):
    Image.fromarray(COLOURS).save(path := tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read_rgb(path), COLOURS)


def test_a_map_is_data_whatever_its_profile(tmp_path):
    Image.fromarray(RAMP).save(path := tmp_path / "a.png", icc_profile=profiles.grey_profile(1))
    assert np.array_equal(read_map(path), RAMP)


def write_unfit(folder):
    """Files that cannot be shown as they are meant, with what is said of each."""
    first, second = Image.fromarray(COLOURS), Image.fromarray(COLOURS[::-1])
    for name in ("moving.webp", "moving.gif", "moving.png", "pages.tif"):
        first.save(folder / name, save_all=True, append_images=[second])
    twelve_bits = COLOURS.astype(np.uint16) * 16
    Image.fromarray(twelve_bits[..., 0]).save(folder / "grey12.tif")
    Image.fromarray(twelve_bits[..., 0] * 4).save(folder / "grey14.png")
    write_deep_png(folder / "colour12.png", twelve_bits)
    first.save(folder / "profile.jpg", icc_profile=profiles.rgb_profile("ProPhoto")[:300])
    return {
        **dict.fromkeys(["moving.webp", "moving.gif", "moving.png"], "is an animation"),
        **dict.fromkeys(["grey12.tif", "grey14.png", "colour12.png"], "has 16-bit pixels but"),
        "pages.tif": "has several pages",
        "profile.jpg": "has a damaged colour profile",
    }


@pytest.mark.parametrize("command", ["images", "photos", "pairs"])
def test_every_unfit_image_is_named_at_once(gazelab, study, given, command):
    reasons, before = write_unfit(given), sorted((study / "stimuli").iterdir())
    output = gazelab("stimuli", command, study, given, fails=True).output
    assert [name for name, why in reasons.items() if f"{name} {why}" not in output] == []
    assert "plain.png" not in output
    assert sorted((study / "stimuli").iterdir()) == before


@pytest.mark.parametrize("name", ["grey12.tif", "moving.webp", "pages.tif", "profile.jpg"])
def test_an_unfit_image_is_refused_only_while_it_is_new(gazelab, study, given, name):
    reason, opened = write_unfit(given)[name], Study.open(study)
    (path := opened.stimuli_folder / name).write_bytes((given / name).read_bytes())

    def list_as(digest):
        images = {"rgb": SceneImage(file=name, sha256=digest)}
        scene = opened.scenes["s01"].model_copy(
            update={"images": images, "width_px": 64, "height_px": 48, "areas": {}}
        )
        write_scenes(opened.stimuli_folder, {**opened.scenes, "s01": scene})

    list_as(sha256(path))
    assert "in order" in gazelab("check", study, "--files-only").output
    list_as("of the image before an edit")
    assert reason in gazelab("stimuli", "refresh", study, fails=True).output


def test_ordinary_stills_are_read_under_any_of_their_suffixes(gazelab, study, given):
    red, blue = Image.new("RGB", (64, 48), "red"), Image.new("RGB", (16, 12), "blue")
    red.save(given / "web.jfif")
    red.save(given / "drawn.GIF")
    red.save(given / "phone.jpg", "MPO", save_all=True, append_images=[blue.copy()])
    blue.encoderinfo = {"tiffinfo": {254: 1}}
    red.save(given / "previewed.tif", save_all=True, append_images=[blue])
    write_deep_png(given / "deep.png", np.asarray(red).astype(int) * 257)
    assert "Not used" not in gazelab("stimuli", "images", study, given).output
    opened = Study.open(study)
    for name in ("web", "drawn", "phone", "previewed", "deep"):
        assert read_rgb(opened.image_path(name, "rgb"))[9, 9] == pytest.approx((255, 0, 0), abs=2)


@pytest.mark.parametrize(
    ("command", "fails", "save_as"),
    [
        ("images", False, "PNG or JPEG"),
        ("photos", False, "PNG or JPEG"),
        ("pairs", True, "PNG or JPEG"),
        ("video", True, "MP4"),
        ("events", True, "EVT 2"),
    ],
)
def test_what_is_passed_over_is_named_with_a_remedy(gazelab, study, given, command, fails, save_as):
    for name in ("IMG_1.HEIC", "IMG_2.heic", "._plain.png", "Thumbs.db"):
        (given / name).write_bytes(b"\0")
    (given / "more.jpg").mkdir()
    output = gazelab("stimuli", command, study, given, fails=fails).output
    remedy = f"This command does not read .heic files. To use one, save it as {save_as}"
    assert f"IMG_1.HEIC, IMG_2.heic. {remedy}" in output
    assert "more.jpg. Subfolders are not searched" in output
    assert "Thumbs" not in output
    assert "._plain" not in output


def test_an_import_finds_and_refuses_the_same_images(gazelab, tmp_path, given):
    write_unfit(given)
    Image.fromarray(COLOURS).save(given / "web.jfif")
    Image.fromarray(COLOURS[::-1]).save(given / "drawn.gif")

    def bring_in(*names, fails=False):
        rows = "".join(f"P1,{name},{500 * n},300,90,90\n" for n, name in enumerate(names))
        table = tmp_path / "gaze.csv"
        table.write_text("participant,stimulus,onset_ms,duration_ms,x_px,y_px\n" + rows)
        screen = "--screen-px", "400x300", "--screen-mm", "400x300", "--distance-mm", 600
        options = "--images", given, "--placement", "fit", *screen
        return gazelab("import", tmp_path / "new", table, *options, fails=fails).output

    assert "grey12.tif has 16-bit pixels" in bring_in("grey12.tif", fails=True)
    bring_in("web.jfif", "drawn")
    assert sorted(Study.open(tmp_path / "new").scenes) == ["drawn", "web"]
