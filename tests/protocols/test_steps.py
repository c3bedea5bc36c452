import pytest

from gazelab.errors import ProblemsError
from gazelab.protocols.doubts import task_notes
from gazelab.protocols.schedule import planned_trials, scheduled_trials, variable_levels
from gazelab.protocols.steps import NO_RESPONSE, Ending, GazeWait, Lettering, Place
from gazelab.study import Study
from tests.protocols.designs import HEAD, load, mistakes, task
from tests.studies import make_study

TABLE = "trials: t.csv, shuffle: false"


def steps_of(protocol, group="all"):
    return [trial.steps for trial in planned_trials(protocol, group)]


def test_a_stroop_trial_has_coloured_words_and_no_image(tmp_path):
    step = (
        'text: {text: "{Word}", color: {ink}, keys: {red: R, light blue: Left}, correct: "{ink}"}'
    )
    protocol = load(tmp_path, task(step, settings=TABLE), t="word,Ink\nRED,red\nRED,Light Blue\n")
    first, second = planned_trials(protocol, "all")
    assert not first.images
    assert second.variables == {"task": "t", "word": "RED", "ink": "Light Blue"}
    assert first.steps[0].words == Lettering("RED", colour=(255, 0, 0))
    assert second.steps[0].words.colour == (173, 216, 230)
    ending = second.steps[0].ending
    assert (ending.keys, ending.correct) == (("r", "left"), ("left",))
    assert (ending.duration_s, ending.meaning("left")) == (None, "light blue")


def test_degrees_become_pixels_from_the_top_left_corner(tmp_path):
    step = (
        "show: {images: [{name: a, scene: s01, x_deg: -10, width_deg: 8}, "
        "{name: b, scene: s02, x_px: 300, y_px: -100, height_px: 200}], click: yes, correct: B, "
        "wait_for_gaze: {y_deg: 5, radius_px: 50}}"
    )
    [[show]] = steps_of(load(tmp_path, task(step)))
    # 700 mm x tan 10° is 123.43 mm, 2 x 700 mm x tan 4° is 97.90 mm, and a pixel is 0.275 mm.
    assert show.images[0].place[:3] == pytest.approx((960 - 448.8, 540, 356.0), abs=0.1)
    assert show.images[1].place == Place(1260, 440, None, 200)
    assert show.ending.gaze == GazeWait(960, pytest.approx(762.7, abs=0.1), 50, 0.3, 5)
    assert show.ending.correct == ("b",)


def test_cells_can_leave_out_a_step_an_image_or_the_score(tmp_path):
    steps = (
        'blank: {duration_s: "{gap}"}',
        "show: {duration_s: 1, keys: Space, correct: {key}, images: [{name: a, scene: s01, "
        "width_px: 99}, {name: b, scene: {second}, x_px: 200, width_px: 99}]}",
    )
    table = "gap;key;second\n0,5;space;s02\n0;None;\n0;;\n"
    go, no_go, unscored = steps_of(load(tmp_path, task(*steps, settings=TABLE), t=table))
    assert go[0].ending == Ending(0.5)
    assert [len(each[-1].images) for each in (go, no_go)] == [2, 1]
    assert len(no_go) == 1
    assert [each[-1].ending.correct for each in (go, no_go, unscored)] == [
        ("space",),
        (NO_RESPONSE,),
        (),
    ]


def test_steps_show_the_scenes_of_subsets_in_their_modality(tmp_path):
    text = task("show: {scene: {scene}, duration_s: 1}", "rating: {question: Nice?}", "count")
    protocol = load(tmp_path, text + "subsets: {e: {modality: event, scenes: [s01, s02]}}")
    trials = list(planned_trials(protocol, "all"))
    assert [trial.images for trial in trials] == [(("s01", "event"),), (("s02", "event"),)]
    assert [step.name for step in trials[0].steps] == ["show", "rating", "count"]
    assert trials[0].variables == {"task": "t"}


def test_subsets_and_tasks_that_nobody_would_see_are_named(tmp_path):
    text = task("cross: {keys: f}") + "  u: {duration_s: 1}\nsubsets: {s: {scenes: [s01]}}\n"
    assert "no step shows these subsets" in mistakes(tmp_path, text + "groups: {A: {t: s}}")[0]
    assert "shows nothing" in mistakes(tmp_path, text + "groups: {A: [u]}")[0]
    assert [*task_notes(load(tmp_path, text + "groups: {A: [t]}"))] == ["No group does the task u."]


def test_jitter_is_even_and_the_seed_fixes_it(tmp_path):
    protocol = load(tmp_path, task("cross: {duration_s: [0.5, 1.5]}", settings="repeats: 1000"))
    endings = [trial.steps[0].ending for trial in scheduled_trials(protocol, "all", 7)]
    times_s = sorted(ending.duration_s for ending in endings)
    assert not any(ending.jitter_s for ending in endings)
    assert times_s[::111] == pytest.approx([0.5 + n / 9 for n in range(10)], abs=0.05)
    assert scheduled_trials(protocol, "all", 7) == scheduled_trials(protocol, "all", 7)
    assert scheduled_trials(protocol, "all", 7) != scheduled_trials(protocol, "all", 8)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("crosss: {duration_s: 1}", "Did you mean cross?"),
        ("cross", "nothing ends this step"),
        ("cross: 1", "expected settings"),
        ("cross: {duraton_s: 1}", "cross.duraton_s: unknown key. Did you mean duration_s?"),
        ("cross: {duration_s: 500ms}", "cross.duration_s: found '500ms'"),
        ("cross: {duration_s: [1, 0.5]}", "Write the least first"),
        ("cross: {duration_s: 0}", "no step lasts any time"),
        ("cross: {keys: [sapce]}", "Did you mean space?"),
        ("cross: {keys: {a: f, b: F}}", "given twice"),
        ("cross: {keys: [f], correct: j}", "nobody can answer"),
        ("cross: {duration_s: 1, correct: j}", "no response to score"),
        ("cross: {keys: f, end_on_response: no}", "Add duration_s"),
        ("cross: {wait_for_gaze: {rest_s: 9}}", "Raise timeout_s"),
        ("cross: {wait_for_gaze: {radius: 9}}", "Did you mean radius_"),
        ("text: {text: {word}, keys: f}", "word is not given by a table"),
        ("text: {text: a, keys: f, colour: rot}", "no colour"),
        ("text: {text: a, keys: f, x_px: 1, x_deg: 1}", "say the same"),
        ("show: {scene: s01, keys: f, x_deg: 15, width_deg: 15}", "off the screen"),
        ("show: {keys: f}", "shows nothing"),
        ("show: {keys: f, images: [{scene: s01}, {scene: s02}]}", "needs a name"),
        ("rating: {question: a, min: 7, max: 1}", "Change min or max"),
        ("rating: {question: a, keys: [f, j]}", "7 different keys"),
        ("feedback", "no step before this one has 'correct'"),
        ("count", "no image comes before"),
        ("blank: {name: a, keys: f}, cross: {name: a, keys: f}", "another step is named a"),
    ],
)
def test_a_mistake_in_a_step_names_its_line_and_cause(tmp_path, step, said):
    [problem] = mistakes(tmp_path, task(step))
    assert "line 4, tasks.t.steps" in problem
    assert said in problem


def test_every_mistake_in_a_table_comes_at_once_with_its_rows(tmp_path):
    folder = make_study(tmp_path, "free-viewing").folder
    steps = (
        "cross: {duration_s: {wait}, markr: 1}",
        "show: {scene: {scene}, keys: [f, j], correct: {key}}",
    )
    table = "My trials\n\nscene,key,wait\ns01,f,1\ns99,j,soon\n\ns02,k,\ns03,k,1\n"
    (folder / "t.csv").write_text(table)
    (folder / "protocol.yaml").write_text(HEAD + task(*steps, settings=TABLE))
    with pytest.raises(ProblemsError) as caught:
        Study.open(folder)
    said = "markr: unknown", "row 5: found 'soon'", "row 5: scene s99", "row 7: wait is empty"
    said += ("rows 7, 8: correct is 'k'",)
    assert len(caught.value.problems) == len(said)
    assert all(each in str(caught.value) for each in said)


def test_comparisons_select_by_any_variable(tmp_path):
    text = "tasks: {t: {trials: '{group}.csv', duration_s: 1}}\ngroups: {A: [t], B: [t]}\n"
    tables = {"A": "scene,status\ns01,old\ns02,new", "B": "scene,status\ns01,new\ns02,old"}
    compared = "comparisons: {c: {a: {status: old}, b: {status: %s}}}"
    protocol = load(tmp_path, text + compared % "new", **tables)
    assert variable_levels(protocol)["status"] == ["old", "new"]
    slip = tables["A"] + "\ns03,New"
    assert "New in others" in mistakes(tmp_path, text + compared % "new", A=slip)[0]
    load(tmp_path, text, **tables)
    assert "Did you mean new?" in mistakes(tmp_path, text + compared % "neww")[0]
    assert (
        "no scene is seen on both" in mistakes(tmp_path, text + compared % "new", B=tables["A"])[0]
    )


def test_a_protocol_for_a_script_needs_only_a_screen(tmp_path):
    assert not scheduled_trials(load(tmp_path, ""), "all", 1)
    text = "groups: {A: {variables: {hand: left}}}\ncomparisons: {c: {a: {task: x}, b: {task: y}}}"
    assert load(tmp_path, text).groups["A"].variables == {"hand": "left"}
