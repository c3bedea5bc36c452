from collections import Counter

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from gazelab.errors import GazelabError, ProblemsError
from gazelab.protocols.load import load_protocol
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.procedure import CalibrationSettings
from gazelab.protocols.schema.values import Value
from gazelab.protocols.templates import TEMPLATES, template_text
from gazelab.study import Study
from gazelab.study.groups import next_group
from tests.studies import make_study, seen_by
from tests.videos import make_clip_study

PAPER = template_text("paper")


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("protocol") / "protocol.yaml"

    def load(*changes, text=PAPER, encoding="utf-8"):
        for old, new in changes:
            assert old in text
            text = text.replace(old, new, 1)
        path.write_bytes(text.encode(encoding))
        return load_protocol(path)

    return load


@pytest.fixture(scope="module")
def paper(load):
    return load()


def test_the_papers_design_shows_everyone_each_scene_once_and_fills_80_cells(paper):
    seen = {group: list(seen_by(paper, group)) for group in paper.groups}
    assert all(len({cell.scene for cell in cells}) == len(cells) == 20 for cells in seen.values())
    assert len({cell for cells in seen.values() for cell in cells}) == 80


@pytest.mark.parametrize("template", TEMPLATES)
def test_templates_spell_out_the_defaults(template, tmp_path):
    make = make_clip_study if template == "video" else make_study
    protocol = make(tmp_path, template=template).protocol
    assert protocol.analysis == AnalysisSettings()
    assert protocol.calibration == CalibrationSettings()


def test_a_template_names_every_setting_of_the_analysis(tmp_path):
    def unnamed(settings, typed):
        for name, value in settings:
            if name not in typed:
                yield name
            elif isinstance(value, Value):
                yield from unnamed(value, typed[name])

    typed = yaml.safe_load(make_study(tmp_path).protocol_file.read_text(encoding="utf-8"))
    assert list(unnamed(AnalysisSettings(), typed["analysis"])) == []


def test_values_are_frozen(paper):
    with pytest.raises(ValidationError):
        paper.screen.width_px = 3
    with pytest.raises(TypeError):
        paper.groups["A"] = ()


@given(seed=st.integers(0, 2**63), group=st.sampled_from("ABCD"))
def test_a_schedule_shuffles_within_tasks(paper, seed, group):
    trials = seen_by(paper, group, seed)
    assert sorted(trials) == sorted(seen_by(paper, group))
    assert [cell.task for cell in trials] == ["free_viewing"] * 10 + ["counting"] * 10
    assert trials != seen_by(paper, group, seed + 1)


def test_every_image_is_about_equally_often_first(paper):
    firsts = Counter(seen_by(paper, "A", seed)[0] for seed in range(2000))
    assert len(firsts) == 10
    assert all(150 < count < 250 for count in firsts.values())


def test_a_recorded_seed_keeps_its_order(paper, load):
    assert [cell.scene for cell in seen_by(paper, "A", 1)[:2]] == ["s13", "s05"]
    fixed = load(("shuffle: true", "shuffle: no"))
    assert seen_by(fixed, "A", 1)[:10] == seen_by(fixed, "A")[:10]


def test_the_least_filled_group_is_next(paper):
    assert next_group(paper, Counter()) == "A"
    assert next_group(paper, Counter("AABCDD")) == "B"


def test_all_mistakes_come_at_once_with_their_lines(tmp_path):
    path = make_study(tmp_path).protocol_file
    (tmp_path / "stimuli" / "s07_event.png").unlink()
    text = PAPER.replace("cross_s: 1 ", "cros_s: 1 ").replace("  sex:", "  age:")
    text = text.replace("A: {free_viewing: [R1, E1]", "A: {free_viewing: [R1, E3]")
    path.write_text(text.replace("model: detr,", "model: detre,"))
    with pytest.raises(ProblemsError) as caught:
        Study.open(tmp_path)
    expected = [
        ("questions.age: this key is written twice", "  age: {text: Sex"),
        ("tasks.free_viewing.cros_s: unknown key. Did you mean cross_s?", "cros_s"),
        ("s07_event.png is missing", "  E4:"),
        ("are in both R1 and E3, so this group would see them twice", "  A: {"),
        ("detre is not among the models. Did you mean detr?", "detre"),
    ]
    lines = path.read_text().splitlines()
    for problem, (message, typed) in zip(caught.value.problems, expected, strict=True):
        line = next(number for number, each in enumerate(lines, 1) if typed in each)
        assert message in problem
        assert f"line {line}," in problem


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("duration_s: 7 ", "duration_s: 7,5 ", "Write a number like 7.5"),
        ("duration_s: 7 ", "duration_s: ", "is empty"),
        ("duration_s: 7 ", "duration_s: nan ", "finite"),
        ("distance_mm: 700", "distance_mm: 70", "at least 200 millimetres"),
        ("points: 5 ", "points: 7 ", "Use 4, 5, 9 or a list"),
        ("points: 5 ", "points: [[0.5, 540]] ", "at most 1"),
        ("method: adaptive", "method: ivt", "'tobii-ivt'"),
        ("s01, s02", "../s01, s02", "cannot be an id"),
        ("s01, s02", "s01, s01", "scene s01 is repeated by R1"),
        ("[R2, E2]}", "[R2, e2]}", "Did you mean E2"),
        ("counting, modality: rgb", "counting, modality: RGB", "Did you mean rgb"),
        ("{model: rvt, modality: event}", "{modality: event}", "either a task or a model"),
        ('lower: "BU: RGB vs event"', "lower: BU", "not among the comparisons"),
        ("  rate_hz", "\trate_hz", "not tabs"),
        ("title: A", "title:\xa0A", "no-break spaces"),
        ("format: 2", "format: 3", "format 3, and this gazelab reads up to format 2"),
        ("title: A", "title: !!python/object/apply:os.getcwd []\n#", "one name or text"),
        ("  number: 0", "  Number: 1\n  number: 0", "two spellings"),
    ],
)
def test_a_mistake_names_its_cause(load, old, new, message):
    with pytest.raises(GazelabError, match=message):
        load((old, new))


def test_a_comparison_that_would_have_no_data_is_refused(load):
    only_a = PAPER[PAPER.index("  B: {") : PAPER.index("allow_repeated")]
    with pytest.raises(GazelabError, match="no scene is seen on both sides"):
        load((only_a, ""))
    with pytest.raises(GazelabError, match="no group sees event images in counting"):
        load((only_a, ""), ("counting: [R2, E2]", "counting: R2"))


def test_repeats_are_allowed_when_meant(load):
    protocol = load(("[R1, E1], c", "[R1, E3], c"), ("scenes: false", "scenes: yes"))
    assert len({cell.scene for cell in seen_by(protocol, "A")}) == 15


def test_ordinary_ways_of_typing_and_saving_give_the_same_protocol(load, paper):
    assert load(text=PAPER.replace("\n", "\r\n"), encoding="utf-8-sig") == paper
    assert load(text=f"---\n{PAPER}\n\n", encoding="utf-16") == paper
    assert paper == load(
        ("screen:", "Screen:"),
        ("width_px: 1920", "Width-PX: '1920'"),
        ("groups:", "GROUPS:"),
        ("method: adaptive", "method: Adaptive"),
        ("shuffle: true", "shuffle: Yes"),
        ("R1: {modality: rgb,", "R1: &first {modality: rgb,"),
        ("R2: {modality: rgb,", "R2: {<<: *first,"),
    )


def test_names_that_yaml_would_turn_into_numbers_stay_names(load):
    protocol = load(("  A: {", "  no: {"), ("s01, s02", "010, 1.10"))
    assert next(iter(protocol.groups)) == "no"
    assert protocol.subsets["R1"].scenes[:2] == ("010", "1.10")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no settings"),
        ("a: " + "[" * 30 + "]" * 30, "nested deeper"),
        ("#" * 5_000_001, "larger than the limit"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "more than the limit",
        ),
    ],
    ids=["empty", "deep", "large", "aliases"],
)
def test_limits(load, text, message):
    with pytest.raises(GazelabError, match=message):
        load(text=text)


def test_another_encoding_is_named(load):
    with pytest.raises(GazelabError, match="Save it as UTF-8"):
        load(("title: A", "title: Été a"), encoding="cp1252")


def test_an_id_is_the_same_however_its_accents_are_stored(load):
    assert load(("[s01,", "[cafe\u0301,")).subsets["R1"].scenes[0] == "caf\u00e9"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([("format: 2", "format:\xa01")], r"line 4: .*'format:\\xa01'.*no-break spaces"),
        ([("  R1:", "  R 1:"), ("[R1, E1]", "[R\xa01, E1]")], "another kind of space or accent"),
        ([("path:  ", r'path: "weights\01.ckpt"')], r"models\.rvt\.path: .*Use single quotes"),
    ],
    ids=["after a key", "in a name", "an escape"],
)
def test_a_character_that_cannot_be_seen_is_named(load, changes, message):
    with pytest.raises(GazelabError, match=message):
        load(*changes)
