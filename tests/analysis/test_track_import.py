"""`gazelab areas` with times, frames and track ids."""

import shutil
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from gazelab.analysis import import_areas
from gazelab.analysis.models.box_file import read_boxes
from gazelab.cli.areas import areas as command
from gazelab.errors import GazelabError
from gazelab.stimuli.scenes import read_scenes, write_scenes
from gazelab.study import Study
from tests.studies import make_study
from tests.videos import clip_image, make_clip_study, numbered_clip

BOX = "left_px,top_px,width_px,height_px"
UNEVEN_S = np.array([0, 0.04, 0.08, 0.3, 0.34, 0.38, 0.6, 0.64])
FRAMES = [*range(3, 12), *range(16, 20)]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """s01 is a clip of 25 frames in 1 s, s02 one of uneven frames, and s03 a still image."""
    folder = tmp_path_factory.mktemp("tracks")
    study, still = make_clip_study(folder / "study"), make_study(folder / "still")
    uneven = clip_image(numbered_clip(study.stimuli_folder / "uneven.mp4", times_s=UNEVEN_S))
    image = still.scenes["s03"].images["rgb"]
    shutil.copy(still.stimuli_folder / image.file, study.stimuli_folder)
    first = study.scenes["s01"]
    images = {"s02": {"rgb": uneven}, "s03": {"rgb": image}}
    images["s04"] = {"rgb": uneven, "event": first.images["rgb"]}
    scenes = {name: first.revised(images=own) for name, own in images.items()}
    write_scenes(study.stimuli_folder, {"s01": first, **scenes})
    return study.folder


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original, tmp_path / "study")


def saved(study, text, name="areas.csv"):
    (path := study.parent / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def taken(study, text, name="areas.csv", scene="s01", **options):
    return import_areas(study, [saved(study, text, name)], **options).study.scenes[scene].areas


def lefts(area, times_s=np.arange(25) / 25):  # noqa: B008
    return [(now := area.at(time_s)) and now.parts[0].numbers[0] for time_s in times_s]


def lines(header, row):
    return header + "".join(f"{row(frame)}\n" for frame in FRAMES)


SAVED = {
    "seconds": ("a.csv", f"scene,track_id,label,time_s,{BOX}\n", "s01,7,car,{s},{x},5,20,9"),
    "milliseconds": (
        "s01.csv",
        "Time (ms);ID;class;x1;y1;x2;y2\n",
        "{ms};7.0;Car;{x};5;{right};14",
    ),
    "frames": ("s01.csv", f"frame,track_id,name,class,{BOX}\n", "{frame},7,car,2,{x},5,20,9"),
    "mot": ("s01.txt", "", "{frame},7,{x},5,20,9,0.9,-1,-1,-1"),
    "mot from a spreadsheet": ("s01.csv", "Tracks;;\n\n", "{frame};7;{x};5;20;9;0,9;-1;-1;-1;"),
    "mot with spaces": ("s01.txt", "", "{frame} 7 {x} 5 20 9 -1 -1 -1 -1"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_track_is_where_its_rows_say_and_hidden_where_it_has_none(study, form):
    name, header, row = SAVED[form]
    options = {"tags": ["car"]} | ({"first_frame": 1} if form == "frames" else {})

    def line(n):  # Its seconds are a little off, as rounding leaves them.
        times = {"s": n / 25 + 0.004 * (-1) ** n, "ms": 40 * n, "frame": n + 1}
        return row.format(**times, x=n * n / 4, right=n * n / 4 + 20)

    text = lines(header, line)
    ((key, area),) = taken(study, text, name, **options).items()
    assert (key, area.tags[0], area.visible_s) == ("car 7", "car", ((0.12, 0.48), (0.64, 0.8)))
    assert lefts(area) == [
        pytest.approx(n * n / 4, abs=0.5) if n in FRAMES else None for n in range(25)
    ]
    assert len(area.keyframes) < len(FRAMES)
    assert import_areas(study, [study.parent / name], **options).unchanged == 1


def test_keyframes_are_joined_and_an_empty_row_hides_the_area(study):
    rows = "s01,Ball,0.2,10,5,9,9\ns01,ball,0.4,20,5,9,9\ns01,ball,0.5,,,,\ns01,ball,0.8,60,5,9,9\n"
    ball = taken(study, f"scene,area,time_s,{BOX}\n{rows}")["Ball"]
    assert ball.visible_s == ((0.2, 0.5), (0.8, 0.84))
    assert lefts(ball, [0.1, 0.3, 0.45, 0.6, 0.8]) == pytest.approx([None, 15, 25, None, 60])


def test_several_shapes_stated_spans_and_still_rows(study):
    areas = taken(
        study,
        f"""scene,area,shape,{BOX},polygon_px,time_s,visible_s
s01,van,ellipse,10,10,20,10,,0,"0 0,3; 0.5-1"
s01,van,polygon,,,,,0 0; 9 0; 0 9,0,
s01,van,ellipse,30,10,20,10,,1,
s01,van,polygon,,,,,20 0; 29 0; 20 9,1,
s01,sign,,1,2,3,4,,,0.2 0.4
s01,logo,,1,2,3,4,,0.5,always
s03,door,,1,2,3,4,,12.5,
""",
    )
    assert [part.numbers[0] for part in areas["van"].at(0.5).parts] == [20, 10]
    assert areas["van"].visible_s == ((0, 0.3), (0.5, 1))
    assert (areas["sign"].keyframes, areas["sign"].visible_s) == (None, ((0.2, 0.4),))
    assert areas["logo"].at(0)
    assert not read_scenes(study / "stimuli")["s03"].areas["door"].is_moving


def test_frames_of_an_uneven_clip_get_their_own_times(study):
    rows = "".join(f"s02,1,{frame},{10 * frame},5,9,9\n" for frame in (1, 2, 3, 4, 5, 8))
    area = taken(study, f"scene,track,frame,{BOX}\n{rows}", scene="s02")["area 1"]
    assert lefts(area, UNEVEN_S) == pytest.approx([10, 20, 30, 40, 50, None, None, 80], abs=0.5)


def test_a_ground_truth_has_its_labels_its_size_and_what_to_ignore(study):
    saved(study, "person\nbicycle\n", "s01/gt/labels.txt")
    saved(study, "[Sequence]\nimWidth=320\nimHeight=240\n", "s01/seqinfo.ini")
    rows = (
        f"{n},1,{20 * n + 1},11,40,40,1,2,{int(n != 3)}\n{n},2,0,0,50,50,0,1,1\n"
        for n in range(1, 6)
    )
    areas = taken(study, "".join(rows), "s01/gt/gt.txt")
    assert list(areas) == ["bicycle 1"]
    assert lefts(areas["bicycle 1"])[:6] == [10, 20, None, 40, 50, None]
    assert areas["bicycle 1"].at(0).parts[0].numbers[1] == 5  # Its pixels count from 1.


def test_ids_that_count_each_class_by_itself_stay_apart(study):
    rows = (f"s01,1,{kind},{n},{n},5,9,9\n" for n in range(3) for kind in ("car", "bus"))
    assert list(taken(study, f"scene,id,label,frame,{BOX}\n" + "".join(rows))) == ["car 1", "bus 1"]


def test_a_shared_area_can_move(study):
    rows = "s01,bar,0,0,0,10,120,always\ns01,bar,1,150,0,10,120,\n"
    path = saved(study, f"scene,area,time_s,{BOX},visible_s\n{rows}")
    scenes = import_areas(study, [path], shared=True).study.scenes
    assert lefts(scenes["s02"].shared["bar"], [0.2]) == [30]


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        ("area,time_s", ["s01,a,0", "s01,a,900"], "a: its times reach 900 s.*not milliseconds"),
        ("area,time_ms", ["s01,a,0", "s01,a,0.9"], "If they are seconds"),
        ("area,time", ["s01,a,0", "s01,a,1"], "Call it time_s or time_ms"),
        ("area,time_s", ["s01,a,-1", "s01,a,1"], "a time of -1 s"),
        ("area,time_s", ["s03,a,0", "s03,a,1"], "the scene is a still image"),
        ("area,time_s", ["s01,a,0", "s01,a,"], "given twice"),
        ("area,frame", ["s01,a,1", "s01,a,9"], "--first-frame"),
        ("area,frame", ["s01,a,0", "s01,a,25"], "frame 25, but the clip's last frame is 24"),
        ("area,frame", ["s01,a,0", "s01,a,2.5"], "not the number of a frame"),
        ("area,frame", ["s04,a,0", "s04,a,2"], "different frames"),
        ("label,frame", ["s01,car,0", "s01,car,1"], "neither a name nor a track id"),
        ("id,frame", ["s01,1,0", "s01,2,1", "s01,3,2"], "no id is in more than one frame"),
        ("area,time_s,shape", ["s01,a,0,box", "s01,a,1,oval"], "rectangle at 0 s, but one ellipse"),
        ("area,time_s,visible_s", ["s01,a,0,0 1 2"], "not a span of time"),
        ("area,time_s,visible_s", ["s01,a,0,0 0.6; 0.5 1"], "without overlap"),
    ],
)
def test_mistakes_are_named_and_change_nothing(study, columns, rows, message):
    before = (listed := study / "stimuli" / "scenes.yaml").read_bytes()
    with pytest.raises(GazelabError, match=message):
        taken(study, f"scene,{columns},{BOX}\n" + "".join(f"{row},5,5,9,9\n" for row in rows))
    assert listed.read_bytes() == before


def test_a_file_of_tracks_needs_its_scene_and_its_ids(study):
    with pytest.raises(GazelabError, match="none called drive"):
        taken(study, "1,1,5,5,9,9,1,-1,-1,-1\n", "drive.txt")
    with pytest.raises(GazelabError, match="as a tracking tool does but a detector does not"):
        taken(study, "1,-1,5,5,9,9,1,-1,-1,-1\n", "s01.txt")
    with pytest.raises(GazelabError, match="no header that gazelab knows"):
        taken(study, "0.5,1,5,5,9,9,1,-1,-1,-1\n", "s01.txt")


def test_moving_boxes_are_not_taken_for_still_ones(study):
    path = saved(study, f"scene,frame,{BOX}\ns01,0,5,5,9,9\ns01,1,6,5,9,9\n")
    with pytest.raises(GazelabError, match="use gazelab areas"):
        read_boxes(path, Study.open(study, check_images=False))


def test_the_command_says_how_it_read_the_gaps(study):
    path = saved(study, lines(f"track,frame,{BOX}\n", lambda n: f"1,{n},5,5,9,9"), "s01.csv")
    output = CliRunner().invoke(command, [str(study), str(path), "--first-frame", "1"]).output
    assert "Added 1 area in s01." in output
    assert "visible only in the frames that they have a row for: s01." in output


def test_jitter_past_the_limit_is_refused_and_a_tolerance_removes_it(study, monkeypatch):
    monkeypatch.setattr(sys.modules[import_areas.__module__], "MAX_KEYFRAMES", 20)
    rows = "".join(f"{n},1,{n + 2 * (n % 2)},5,9,9,1,-1,-1,-1\n" for n in range(1, 26))
    with pytest.raises(GazelabError, match="limit of 20 keyframes"):
        taken(study, rows, "s01.txt")
    area = taken(study, rows, "s01.txt", tolerance_px=3)["area 1"]
    assert (len(area.keyframes), area.visible_s) == (2, None)
