"""Studies in the states that the pages must cope with."""

from gazelab.experiment.simulate import simulate
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study
from tests.studies import add_session, make_study

LOOKS = [(20, 30, 0.5), (70, 130, 0.5)]
LOST = [(float("nan"), float("nan"), 0.8), (70, 130, 0.2)]


def portraits(folder):
    """Two people look at upright images. P2's third trial is mostly lost."""

    def few(protocol):
        protocol["title"] = "<b>Portraits</b>"
        protocol["analysis"]["statistics"]["resamples"] = 0
        protocol["subsets"]["pictures"]["scenes"] = ["s01", "s02", "s03", "s04"]

    study = make_study(folder, "free-viewing", size=(90, 160), edit=few)
    group = next(iter(study.protocol.groups))
    add_session(study, "P1", group, lambda cell: LOOKS, sampled=True)
    add_session(study, "P2", group, lambda c: LOST if c.scene == "s03" else LOOKS, sampled=True)
    return study


def many_scenes(folder, count=700):
    """Ready fixations on very many scenes, none of which is marked."""
    study = make_study(folder, "free-viewing")
    bare = study.scenes["s01"].revised(areas={}, marked=())
    write_scenes(study.stimuli_folder, scenes := {f"n{n:03}": bare for n in range(count)})
    with editing(study.protocol_file) as protocol:
        protocol["subsets"]["pictures"]["scenes"] = list(scenes)
    study = Study.open(folder, check_images=False)
    add_session(study, "P1", next(iter(study.protocol.groups)), lambda cell: [(20, 30, 0.3)])
    return study


def simulated(folder, template):
    simulate(study := make_study(folder, template), 1)
    return study
