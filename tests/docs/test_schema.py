"""The editors' schema takes what gazelab takes, and refuses what is misspelt."""

import json
from copy import deepcopy

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from gazelab.errors import GazelabError
from gazelab.protocols.load import load_protocol
from gazelab.protocols.templates import TEMPLATES, template_text
from tests.docs.pages import PAGES, ROOT, blocks

SCHEMA = json.loads((ROOT / "protocols/protocol.schema.json").read_bytes())
VALIDATOR = Draft7Validator(SCHEMA)
SCREEN = "{width_px: 1920, height_px: 1080, width_mm: 528, height_mm: 297, distance_mm: 650}"
BASE = {
    "format": "2",
    "screen": SCREEN,
    "tasks": "{look: {duration_s: 1}}",
    "subsets": "{one: {scenes: [s01]}}",
}


def parsed(text):
    """As editors read it: by YAML 1.2, and then as JSON."""
    return json.loads(json.dumps(YAML(typ="safe").load(text)))


def mistakes(protocol):
    return [f"{e.json_path}: {e.message:.200}" for e in VALIDATOR.iter_errors(protocol)]


def with_line(line):
    """A small protocol with one more section. A line that begins with a dash is a step."""
    if line.startswith("- "):
        group = "{A: {tasks: [look], variables: {time: 1, key: f, place: 3}}}"
        line = f"groups: {group}\ntasks:\n  look:\n    steps:\n      {line}"
    given = {each.partition(":")[0].lower() for each in line.splitlines()}
    return "".join(f"{key}: {text}\n" for key, text in BASE.items() if key not in given) + line


def loads(text, folder):
    (path := folder / "protocol.yaml").write_text(text, encoding="utf-8")
    return load_protocol(path)


def test_it_is_a_schema_that_names_no_host():
    Draft7Validator.check_schema(SCHEMA)
    assert "://" not in json.dumps(SCHEMA)


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_is_accepted(template):
    assert mistakes(parsed(template_text(template))) == []


def test_every_protocol_of_the_manual_is_accepted():
    examples = [parsed(code) for page in PAGES for code in blocks(page, "yaml")]
    protocols = [parsed(with_line("")) | each for each in examples if "scenes" not in each]
    assert len(protocols) > 20
    assert [found for each in protocols for found in mistakes(each)] == []


@pytest.mark.parametrize(
    "line",
    [
        f"Screen: {SCREEN.replace('width_px', 'Width-PX').replace('height_mm', 'height mm')}",
        "format: '2'",
        "title: 2024",
        "allow_repeated_scenes: Yes",
        "language: Deutsch",
        "words: {Agree-Key: 1, correct: ''}",
        "calibration: {points: 9, validation_points: [[0.5, 0.5]]}",
        "calibration: {points: '5'}",
        "subsets: {one: {scenes: 010}}",
        "questions: {ok: {text: Well, kind: Choice, choices: [no, true, 3]}}",
        "analysis: {fixations: IDT, sigma_deg: '1.5', weight: Count, areas: {leave_out: signs}}",
        "analysis: {exclusions: {max_trial_loss_percent: , interrupted_trials: off}}",
        "box_labels: {vehicles: car}",
        "groups: {A: {look: one}}",
        "groups: {A: [look: [one]]}",
        "groups: {A: {Tasks: {look: one}, variables: {list: 1}}}",
        "groups: {A: look}\ntasks: {look: {steps: [blank: {duration_s: 1}]}}",
        "groups: {A: [look: {cue: car}, look]}\ntasks: {look: {steps: [blank: {keys: any}]}}",
        "effects: {E: {measure: rt_s, by: side, levels: 'left, right', where: {correct: true}}}",
        "models: {m: {kind: Centre-Bias}}\ncomparisons: {C: {a: {Task: look}, b: {model: m}}}",
        "- show: {scene: s01, duration_s: 1}\n      - count",
        "- show: {scene: s01, duration_s: 1}\n      - Count:",
        "- cross: {duration_s: [0.5, 1], wait_for_gaze: yes}",
        "- cross: {duration_s: ['{time}', 2], wait_for_gaze: {x_deg: '{place}'}}",
        "- cross: {duration_s: {time}, marker: ''}",
        "- blank: {keys: 'f, j', correct: [f, j]}",
        "- blank: {keys: {old: [1, 2], new: '{key}'}, correct: old}",
        "- text: {text: 7, Color: [255, 0, 0], click: true}",
        "- text: {text: Hello, colour: '#ff0000', duration_s: '{time}'}",
        "- show: {scene: s01, duration_s: Clip, caption: Look}",
        "- show: {scene: s01, keys: space, caption: {text: Look, y_deg: 5}}",
        "- rating: {question: Well, max: 3, labels: 'no, yes', keys: [a, s, d], correct: 2}",
    ],
)
def test_what_gazelab_takes_is_accepted(line, tmp_path):
    assert loads(text := with_line(line), tmp_path)
    assert mistakes(parsed(text)) == []


@pytest.mark.parametrize(
    "line",
    [
        "screen: {width_px: 1920}",
        f"screen: {SCREEN.replace('528', '52.8')}",
        "tasks: {look: {duration_s: 5 s}}",
        "calibration: {points: 7}",
        "words: {corect: Bravo}",
        "markers: {serial: }",
        "analysis: {fixations: ivt}",
        "analysis: {equal_participants: maybe}",
        "groups: {A: {tasks: {look: one}, variabels: {list: 1}}}",
        "- cros",
        "- cross: {duration_s: 1}\n        click: true",
        "- cross: {duration_s: clip}",
        "- cross: {wait_for_gaze: {radius: 2}}",
        "- text: {duration_s: 1}",
        "- show: {images: [{name: a, scene: s01, widht_deg: 5}], duration_s: 1}",
    ],
)
def test_what_gazelab_refuses_is_refused(line, tmp_path):
    with pytest.raises(GazelabError):
        loads(text := with_line(line), tmp_path)
    assert mistakes(parsed(text))


def misspellings(value, path=()):
    """The path of each key, with the value in which only that key is misspelt."""
    for key in value if isinstance(value, dict) else range(len(value) * isinstance(value, list)):
        if isinstance(key, str):
            yield (*path, key), {k + "x" * (k == key): v for k, v in value.items()}
        if isinstance(value[key], dict | list):
            for place, inner in misspellings(value[key], (*path, key)):
                changed = deepcopy(value)
                changed[key] = inner
                yield place, changed


@pytest.mark.parametrize("template", ["search", "preference"])
def test_any_misspelt_key_of_a_template_is_refused(template):
    whole, least, tried = parsed(template_text(template)), parsed(with_line("")), 0
    named = {"questions", "tasks", "groups", "subsets", "effects", "models", "comparisons"}
    named |= {"variables", "where", "max_in_a_row", "keys", "box_labels", "a", "b"}
    for section, settings in whole.items():
        for path, changed in misspellings({section: settings}):
            is_the_users = len(path) > 1 and (path[-2] in named or section == "groups")
            if not is_the_users:
                assert not VALIDATOR.is_valid(least | changed), path
                tried += 1
    assert tried > 80
