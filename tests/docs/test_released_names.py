"""Every name that the manual of version 0.1.0 gave is still where it said, with its keywords."""

import inspect
import pkgutil
from functools import reduce

import pytest

from gazelab.cli import main

NAMES = {
    "errors.GazelabError": "",
    "experiment.simulate.simulate": "seed",
    "new_study.create_study": "",
    "protocols": "",
    "restock.restock": "",
    "analysis.analyze": "gaze quick sensitivity models",
    "analysis.binarise": "method share",
    "analysis.detect_fixations": "time_s x_deg y_deg method",
    "analysis.export_bids": "",
    "analysis.fixations.eye_movements": "gaze screen",
    "analysis.fixations_of": "method",
    "analysis.heatmap": "x_px y_px shape sigma_px weights",
    "analysis.import_recordings": "images",
    "analysis.importing.import_recordings": "images",
    "analysis.read_recordings": "",
    **{f"analysis.metrics.{name}": "a b" for name in ("ssim", "cc", "iou", "sim", "kls")},
    "analysis.metrics.compare": "a b",
    "analysis.metrics.why_undefined": "a b",
    "analysis.metrics.nss": "saliency x_px y_px",
    "analysis.metrics.auc_judd": "saliency x_px y_px",
    "analysis.metrics.shuffled_auc": "saliency x_px y_px other_x_px other_y_px",
    "analysis.metrics.information_gain": "saliency x_px y_px baseline",
    "analysis.metrics.kl": "saliency fixation_map",
    "analysis.models.itti_koch": "rgb",
    "analysis.report.figures.agreement": "results maps",
    "analysis.report.figures.available": "results",
    "analysis.report.figures.convergence": "results metric",
    "analysis.report.figures.quality": "results",
    "analysis.report.figures.scene": "results name",
    "analysis.report.figures.sensitivity": "results maps",
    "stimuli.clips.EventClip.load": "",
    "stimuli.dsec.dsec_scenes": "",
    "stimuli.event_files.event_file_scenes": "",
    "stimuli.frames.event_frame": "x y p shape",
    "stimuli.images.read_rgb": "",
    "stimuli.pictures.image_scenes": "",
    "stimuli.pictures.pair_scenes": "",
    "stimuli.pictures.photo_scenes": "sources",
    "stimuli.video.video_scenes": "",
}
COMMANDS = {
    "demo": "--seed",
    "init": "--template",
    "stimuli photos": "--window-ms --palette --modalities --no-fill --replace",
    "stimuli images": "--modality --no-fill --replace",
    "stimuli pairs": "--stretch --sensor-px --window-ms --palette --modalities --no-fill --replace",
    "stimuli dsec": "--frame --count --seed --depth-m --warm-up-ms --window-ms --palette "
    "--modalities --no-fill --replace",
    "stimuli video": "--count --at-s --window-ms --palette --modalities --no-fill --replace",
    "stimuli events": "--count --at-s --sensor-px --window-ms --palette --modality --no-fill "
    "--replace",
    "stimuli boxes": "--label --min-confidence --replace",
    "stimuli fill": "--without",
    "stimuli refresh": "",
    "stimuli list": "",
    "stimuli sheet": "",
    "check": "--files-only --lab",
    "calibrate": "--tracker --unattended",
    "run": "--participant --group --tracker --resume --answer --despite-changes --unattended",
    "simulate": "--participants --seed",
    "status": "",
    "participant exclude": "--reason",
    "participant include": "",
    "participant rename": "",
    "participant withdraw": "--yes",
    "import": "--images --screen-px --screen-mm --distance-mm --time-unit "
    "--coordinates --column --placement --participant --group --task "
    "--media --image --trials --onset-message --offset-message --replace",
    "fixations": "--method --screen-px --screen-mm --distance-mm --time-unit "
    "--coordinates --column",
    "export": "--bids --gaze --identifying",
    "analyze": "--gaze --quick --sensitivity",
    "compare": "--binarise --share --ssim-window",
}


@pytest.mark.parametrize("name", NAMES)
def test_a_dotted_name_resolves(name):
    found = pkgutil.resolve_name(f"gazelab.{name}")
    assert callable(found) or inspect.ismodule(found)
    for keyword in NAMES[name].split():
        assert keyword in inspect.signature(found).parameters


@pytest.mark.parametrize("words", COMMANDS)
def test_a_command_has_its_options(words):
    command = reduce(lambda group, word: group.commands[word], words.split(), main)
    assert set(COMMANDS[words].split()) <= {o for each in command.params for o in each.opts}
