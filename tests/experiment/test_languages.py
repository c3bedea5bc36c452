"""Sessions in other languages, and the phrases that a protocol replaces."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.errors import GazelabError, ProblemsError
from gazelab.experiment.check import unlike_earlier
from gazelab.experiment.screens.drawables import Rectangle, Text
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.views import Review
from gazelab.experiment.texts import language_notes, text_problems
from gazelab.protocols.languages import SUPPLIED, operator_phrases, supplied_phrases
from gazelab.protocols.schema.words import Words
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.docs.pages import PAGES
from tests.experiment.rigs import HURRIED, Operator, Watched, sit
from tests.experiment.studies_of_steps import study_of
from tests.experiment.test_lettering import installed

ENGLISH = supplied_phrases("en")
EVERY_STEP = [
    {"cross": {"duration_s": 0.1}},
    {"text": {"text": "{wort}", "duration_s": 0.1}},
    {"show": {"scene": "{scene}", "duration_s": 3, "keys": ["f", "j"], "correct": "f"}},
    {"feedback": {"duration_s": 0.1}},
    {"rating": {"question": "Wie sicher?", "labels": ["kaum", "sehr"]}},
    {"type": {"question": "Warum?"}},
]
TABLE = "scene,wort,practice\ns01,Haus,yes\ns02,Baum,no\ns03,Weg,no\n"


def whole_study(folder, **more):
    tasks = {
        "a": {"steps": EVERY_STEP, "trials": "trials.csv", "break_every": 1},
        "b": {"duration_s": 0.1, "cross_s": 0.1, "response": "count", "trials": "counted.csv"},
    }
    tables = {"trials.csv": TABLE, "counted.csv": "scene\ns04\n"}
    return study_of(folder, tables, tasks=tasks, **more)


def texts_on(pages, protocol):
    look = Look.of(protocol)
    shapes = (shape for page in dict.fromkeys(pages) for shape in page_shapes(page, look))
    return {shape.text for shape in shapes if isinstance(shape, Text)}


def vocabulary(texts):
    return {word.lower() for text in texts for word in re.findall(r"[^\W\d_]{2,}", text)}


def disturbed(study, **options):
    """A sitting with a pause, and with a poor calibration that is redone in part and accepted."""
    operator = Operator(review=["p", "e b", "b a"], points=["1 enter"], reason=["1 enter"])
    operator.script |= {"stop": ["n"], "break": ["escape"]}
    display = Watched(**options)
    assert sit(study, operator, display, waits=HURRIED).info.status == "complete"
    assert {"practice", "practice_over", "break", "stop", "points", "count"} <= {*operator.prompts}
    return display


POOR = {"points": [[0.1, 0.1], [0.9, 0.9]], "max_accuracy_deg": 0.001}


def test_no_english_reaches_the_only_screen_in_a_german_session(tmp_path):
    study = whole_study(tmp_path, language="de", calibration=POOR)
    display = disturbed(study)
    typed = vocabulary(getattr(page.view, "text", "") for page in display.pages)
    seen = vocabulary(texts_on(display.pages, study.protocol)) - typed
    german = vocabulary(re.sub("{.*?}", "", each) for each in supplied_phrases("de").values())
    assert seen - german == {"haus", "baum", "weg", "sicher", "kaum", "sehr", "warum"}
    assert {"leertaste", "abweichung", "pause", "anzahl", "übung", "eingabetaste"} <= seen
    alike = {"cm", "esc", "hz", "in", "so", "an", "still", "rms", "terminal", "desktop"}
    assert german & vocabulary(ENGLISH.values()) <= alike


def test_every_word_on_the_only_screen_can_be_replaced(tmp_path):
    words = {key: "Слово" for key in ENGLISH if not key.endswith("_key")}
    study = whole_study(tmp_path, language="ru", words=words, calibration=POOR)
    display = disturbed(study)
    typed = vocabulary(getattr(page.view, "text", "") for page in display.pages)
    own = vocabulary([TABLE, str(EVERY_STEP)])
    assert vocabulary(texts_on(display.pages, study.protocol)) - typed - own == {"слово"}


def test_an_operator_with_a_screen_of_their_own_reads_english(tmp_path):
    study = whole_study(tmp_path, language="fr", calibration=POOR, words={"no_answer": "None"})
    display = disturbed(study, has_operator=True)
    meanings = {meaning for panel in display.panels for _, meaning in panel.page.keys}
    assert {"Redo all", "Stop", "Recalibrate", "None"} <= meanings
    assert "Un instant, s’il vous plaît" in texts_on(display.pages, study.protocol)
    assert not any(isinstance(page.view, Review) for page in display.pages)


@pytest.mark.parametrize(
    ("language", "pressed", "agreed"), [("de", "J", True), ("de", "y n", False), ("fr", "o", True)]
)
def test_consent_takes_the_keys_of_its_language(tmp_path, language, pressed, agreed):
    study, display = whole_study(tmp_path, language=language), Watched()
    display.each_frame = lambda _: len(display.pages) == 40 and display.pressed.extend(pressed)
    session = sit(study, Operator(consent=[""], position=["escape"]), display)
    assert bool(session) == agreed


def luminance(colour):
    """As the Web Content Accessibility Guidelines define it."""
    shares = [c / 255 for c in colour]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_the_operators_pages_keep_the_background_and_are_legible_on_any_grey(tmp_path):
    study = whole_study(tmp_path, calibration=POOR)
    pages = [page for page in dict.fromkeys(disturbed(study).pages) if page.keys]
    review = next(page for page in pages if isinstance(page.view, Review))
    for grey in (0, 60, 109, 110, 128, 180, 255):
        look = Look(study.protocol.screen.revised(background_grey=grey))
        boxes = [shape for shape in page_shapes(review, look) if isinstance(shape, Rectangle)]
        assert sum(box.width * box.height for box in boxes) < 0.1 * 1920 * 1080
        for shapes in (page_shapes(page, look) for page in pages):
            boxes = [shape for shape in reversed(shapes) if isinstance(shape, Rectangle)]
            for text in (shape for shape in shapes if isinstance(shape, Text)):
                under = (b for b in boxes if b.x < text.x < b.x + b.width)
                ground = next((b.colour for b in under if b.y < text.y < b.y + b.height), None)
                dark, light = sorted(map(luminance, (text.colour, ground or (grey,) * 3)))
                assert (light + 0.05) / (dark + 0.05) > 3.5, (grey, text)


@pytest.mark.parametrize("language", SUPPLIED)
def test_a_supplied_language_has_every_phrase_and_placeholder(study, language):
    phrases = supplied_phrases(language)
    assert list(phrases) == list(ENGLISH)
    for key, phrase in phrases.items():
        assert {*re.findall("{.*?}", phrase)} == {*re.findall("{.*?}", ENGLISH[key])}, key
    protocol = study.protocol.revised(language=language)
    assert text_problems(protocol, study.folder) == language_notes(protocol) == []


def test_the_manual_lists_every_phrase():
    tables = PAGES["docs/languages.md"].split("\n### ")[1:]
    own, operators = (dict(re.findall(r"\| `(\w+)` \| (.*) \|", table)) for table in tables)
    assert own | operators == {key: " ".join(phrase.split()) for key, phrase in ENGLISH.items()}
    assert list(operators) == operator_phrases()


@pytest.mark.parametrize("typed", ["DE", "de_CH", "German", " deutsch"])
def test_a_language_is_understood_as_people_type_it(tmp_path, typed):
    phrases = whole_study(tmp_path, language=typed, words={"Too Slow": "Flinker!"}).protocol.phrases
    assert (phrases("correct"), phrases("too_slow")) == ("Richtig", "Flinker!")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"words": {"corect": "Ja"}}, r"line \d+, words.corect: .* Did you mean correct\?"),
        ({"words": {"break": "{fertig}"}}, r"words.break: {fertig} .* takes {done}, {total}"),
        ({"words": {"wrong": "{0.real}"}}, r"words.wrong: {0.real} .* takes no placeholder"),
        ({"words": {"title": None}}, 'words.title: .* write ""'),
        ({"words": {"wrong": ["a"]}}, "words.wrong: .* Put quotes"),
        ({"words": {"wrong": "x" * 501}}, "the limit is 500"),
        ({"words": {"agree_key": "enter"}}, "one letter or digit"),
        ({"words": {"agree_key": "N"}}, "the same key"),
        ({"words": {"consent": "a"}, "consent": "b"}, "Delete one"),
        ({"words": "de"}, "words: .* 'key: value'"),
        ({"language": "Klingon"}, "language: .* the language's code"),
    ],
)
def test_a_mistake_in_the_words_is_named(tmp_path, settings, message):
    with pytest.raises(ProblemsError, match=message):
        whole_study(tmp_path, **settings)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"{}\\1 %s", "{number}", "{total}"])).map("".join))
def test_a_users_own_text_stays_text(text):
    assert Words(verbatim={"consent": text})("consent") == text
    assert Words()("page_number", title=text, number=1, total=2) == f"{text} (1/2)"


def test_doubled_braces_show_and_the_title_need_not(tmp_path):
    words = {"break": "{{done}} {done} :-}", "title": ""}
    study, display = whole_study(tmp_path, title="Bias", words=words), Watched()
    assert study.protocol.phrases("break", done=3) == "{done} 3 :-}"
    sit(study, Operator(consent=["n"]), display)
    assert "bias" not in vocabulary(texts_on(display.pages, study.protocol))


def test_check_names_the_phrases_that_would_stay_english(tmp_path, gazelab):
    study = whole_study(tmp_path, language="es", consent="Hola", words={"agree": "Acepto"})
    own, operators = (set(re.findall(r"\w+", note)) for note in language_notes(study.protocol))
    assert own & {"consent", "agree", "decline", "page_number", "mean"} == {"decline"}
    assert "mean" in operators
    two_screens = study.protocol.screen.revised(operator_number=1)
    assert len(language_notes(study.protocol.revised(screen=two_screens))) == 1
    assert "too_slow" in gazelab("check", study.folder, "--files-only").output


def test_a_missing_letter_in_a_table_is_refused_before_the_session(tmp_path, gazelab):
    study = whole_study(tmp_path, font="DejaVu Sans")
    (study.folder / "trials.csv").write_text(TABLE.replace("Weg", "路"), encoding="utf-8")
    for command in (["check", "--files-only"], ["run", "--participant=p1", "--tracker=simulated"]):
        output = " ".join(
            gazelab(command[0], study.folder, *command[1:], fails=True).output.split()
        )
        assert "tasks.a, step 2, '路': CJK UNIFIED IDEOGRAPH-8DEF cannot be drawn" in output
    assert not study.sessions()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"language": "fr"}, "language was"),
        ({"words": {"wrong": "Oops"}}, "words.wrong was"),
        ({"font": "DejaVu Sans"}, "font was"),
        ({}, "the font's file own.ttf has changed"),
    ],
)
def test_a_change_of_words_or_font_is_noticed(tmp_path, change, message):
    study, font = whole_study(tmp_path, font="own.ttf"), tmp_path / "own.ttf"
    font.write_bytes(Path(installed("DejaVuSans.ttf")).read_bytes())
    sit(study, source="human", waits=HURRIED)
    assert unlike_earlier(study) == []
    with editing(study.protocol_file) as protocol:
        protocol.update(change)
    if not change:
        font.write_bytes(font.read_bytes() + b"\0")
    (edit, _) = unlike_earlier(Study.open(study.folder))
    assert message in edit


def test_a_session_is_not_resumed_in_another_font(tmp_path):
    study, font = whole_study(tmp_path, font="own.ttf"), tmp_path / "own.ttf"
    font.write_bytes(original := Path(installed("DejaVuSans.ttf")).read_bytes())
    sit(study, Operator(instructions=["escape"]), waits=HURRIED)
    font.write_bytes(original + b"\0")
    with pytest.raises(GazelabError, match=r"font's file own\.ttf has changed"):
        sit(study, resume=True, waits=HURRIED)
    font.write_bytes(original)
    assert sit(study, resume=True, waits=HURRIED).info.status == "complete"
