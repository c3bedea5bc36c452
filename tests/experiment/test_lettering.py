"""Arabic, Hindi and Chinese, and the fonts that draw them."""

import shutil
import unicodedata

import bidi
import numpy as np
import pytest
from fontTools import subset
from fontTools.ttLib import TTFont
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageFont, features

from gazelab.errors import GazelabError
from gazelab.experiment.screens.direction import MARKS, from_the_left
from gazelab.experiment.screens.drawables import BLACK, Text, Typeface
from gazelab.experiment.screens.fonts import require_font
from gazelab.experiment.screens.lettering import ems, shaped, without_glyph
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.typesetting import typeset, wrapped
from gazelab.experiment.screens.views import Message, Page
from gazelab.experiment.texts import text_problems, with_font

ARABIC = Typeface(None, "ar", right_to_left=True)
DEVANAGARI, CHINESE = "NotoSansDevanagari-Regular.ttf", "NotoSansCJK-Regular.ttc"


def installed(file):
    try:
        return ImageFont.truetype(file).path
    except OSError:
        pytest.skip(f"the font {file} is not installed")


def glyphs(text, typeface):
    return [glyph.number for glyph in shaped(text, False, typeface)[0]]


def test_arabic_letters_take_the_forms_that_unicode_lists():
    """Unicode has a character for each joined form, which needs no shaping."""
    font = shaped("a")[0][0].font
    forms = "LETTER MEEM", "LIGATURE LAM WITH ALEF FINAL FORM", "LETTER SEEN INITIAL FORM"
    names = (f"ARABIC {form}" for form in forms)  # From the left.
    expected = [font.get_nominal_glyph(ord(unicodedata.lookup(name))) for name in names]
    assert glyphs("سلام", ARABIC) == expected


def test_the_hindi_short_i_stands_before_its_consonant_and_conjuncts_fuse():
    hindi = Typeface(installed(DEVANAGARI), "hi")
    assert glyphs("कि", hindi)[1:] == glyphs("क", hindi)
    assert len(glyphs("क्ष", hindi)) == 1
    assert len(glyphs("क्\N{ZERO WIDTH NON-JOINER}ष", hindi)) > 2


def blurred(mask, size=None):
    mask = mask.crop(mask.point(lambda ink: 255 * (ink > 100)).getbbox())
    return np.asarray(mask.resize(size or mask.size).filter(ImageFilter.GaussianBlur(2)), float)


@pytest.mark.parametrize(
    ("file", "language", "text"),
    [
        ("DejaVuSans.ttf", "ar", "اضغط على F (أو J) خلال 250 ms، ثم Tobii (Spark) 3/10."),
        ("NotoNaskhArabic-Regular.ttf", "ar", "يُسَجِّل الجهاز النَّظَر ١٢٣ ثانية، لا بأس"),
        (DEVANAGARI, "hi", "कृपया चित्रों को देखिए। हिन्दी क्षत्रिय श्री द्वारा 250"),
        (CHINESE, "zh-cn", "请看图片。按 Space 键 250 骨直"),
    ],
)
def test_a_line_looks_as_pillow_draws_it_with_raqm_and_fribidi(file, language, text):
    if not features.check("raqm"):
        pytest.skip("Pillow finds no FriBiDi")
    typeface = Typeface(installed(file), language, language == "ar")
    ours = blurred(typeset(Text(0, 0, text, 96, BLACK, typeface=typeface))[0].getchannel("A"))

    def likeness(engine, **options):
        font = ImageFont.truetype(file, 96, layout_engine=engine)
        ImageDraw.Draw(mask := Image.new("L", (4000, 300))).text(
            (50, 50), text, 255, font, **options
        )
        return np.corrcoef(ours.ravel(), blurred(mask, ours.shape[::-1]).ravel())[0, 1]

    assert likeness(ImageFont.Layout.RAQM, language=language) > 0.97
    if language != "zh-cn":  # The measure tells a wrong line from a right one.
        assert likeness(ImageFont.Layout.BASIC) < 0.8


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.text("abابجאב12٣٤ ,.-%+:/()[]!", min_size=1, max_size=24), st.booleans())  # noqa: RUF001
@example("اب Tobii (Spark) ج", True)
def test_characters_stand_in_the_order_of_another_implementation(line, right_to_left):
    line = MARKS[right_to_left] + line + "ب"
    ours = "".join(line[index] for index, _ in from_the_left(line, right_to_left))
    theirs = bidi.get_display(line, base_dir="LR"[right_to_left])  # The one in Rust.
    unmirrored = str.maketrans(")]", "([")  # Only some of its versions also mirror brackets.
    assert ours.translate(unmirrored) == theirs.translate(unmirrored)


def test_arrows_are_not_mirrored_in_a_study_that_reads_from_the_right():
    assert glyphs("<<><< (1)", ARABIC) == glyphs("<<><< (1)", Typeface())


def test_a_line_that_begins_in_latin_keeps_its_paragraphs_direction():
    _, second = wrapped("مرحبا مرحبا مرحبا Tobii مرحبا", 8)
    assert second.removeprefix(MARKS[True]) == "Tobii مرحبا"
    assert glyphs(second, Typeface())[-6:-1] == glyphs("Tobii", Typeface())


@pytest.mark.parametrize("room_ems", [6, 7, 8, 9, 10, 11])
def test_chinese_lines_fill_their_room_and_keep_punctuation_and_latin_whole(room_ems):
    typeface = Typeface(installed(CHINESE), "zh")
    text = "请看图片，然后按空格键（Space）。他说：“开始！”约250毫秒、可以吗？" * 2  # noqa: RUF001
    lines = wrapped(text, room_ems, typeface)
    assert "".join(lines) == text
    assert all(ems(line, False, typeface) <= room_ems + 0.1 for line in lines)
    assert len(lines) <= 1.5 * ems(text, False, typeface) / room_ems
    assert not [line for line in lines if line[0] in "，。）：！”、？" or line[-1] in "（“"]  # noqa: RUF001
    assert sum(line.count("Space") + line.count("250") for line in lines) == 4


def test_a_page_from_the_right_has_its_text_and_its_first_key_there(study):
    page = Page(Message("عنوان", "مرحبا بالعالم " * 70), (("y", "نعم"), ("n", "لا")))
    shapes = page_shapes(page, Look.of(study.protocol.revised(language="ar")))
    texts = {shape.text: shape for shape in shapes if isinstance(shape, Text)}
    assert texts["Y"].x > texts["نعم"].x > texts["N"].x > texts["لا"].x
    assert [text.align for text in texts.values() if text.wrap] == ["right"]


@pytest.mark.parametrize("name", ["Noto Sans Devanagari", "notosansdevanagari", DEVANAGARI])
def test_an_installed_font_is_found_by_its_name_in_its_regular_weight(name):
    by_file = ems("हिन्दी", False, Typeface(installed(DEVANAGARI)))
    assert ems("हिन्दी", False, Typeface(name)) == by_file


def test_a_font_that_is_not_there_is_refused_with_the_nearest_name(tmp_path):
    installed(DEVANAGARI)
    with pytest.raises(GazelabError, match="Did you mean Noto Sans Devanagari"):
        require_font("Noto Sans Devnagari")
    for name, content in (("empty.ttf", b""), ("page.ttf", b"<html>Not found</html>")):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(GazelabError, match="is not a font"):
            require_font(str(tmp_path / name))


def test_a_font_in_the_study_draws_its_script_and_no_other(study):
    (study.folder / "fonts").mkdir()
    shutil.copy(installed(DEVANAGARI), study.folder / "fonts" / "हिन्दी.ttf")
    protocol = study.protocol.revised(font="fonts\\हिन्दी.ttf", consent="हिन्दी, Ελληνικά ❤\ufe0f\n")
    assert text_problems(protocol, study.folder) == []
    assert without_glyph("क視", Look.of(with_font(protocol, study.folder)).typeface) == ["視"]


def test_a_font_with_the_letters_but_without_their_rules_is_refused(tmp_path):
    font = TTFont(installed(DEVANAGARI))
    subsetter = subset.Subsetter(subset.Options(drop_tables=["GSUB", "GPOS", "DSIG"]))
    subsetter.populate(text="कि")
    subsetter.subset(font)
    font.save(tmp_path / "bare.ttf")
    font.close()
    assert without_glyph("कि", Typeface(str(tmp_path / "bare.ttf"))) == ["कि"]
