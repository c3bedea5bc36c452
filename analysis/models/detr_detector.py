"""DETR (Carion et al. 2020) through the transformers library."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torchvision.ops import box_convert
from transformers import DetrForObjectDetection, DetrImageProcessor

from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.models.quiet_loading import quiet_loading
from gazelab.errors import GazelabError, listing
from gazelab.stimuli.images import Pixels

VEHICLES = ("car", "bus", "truck")


class Vehicles(NamedTuple):
    labels: list[str]
    edges_px: Map
    """A row for each: left, top, right and bottom."""
    attention: Map
    """Over the whole image, in coarser pixels."""


class Detector:
    """A model in a folder. Its weights are safetensors, and no code in the folder is run."""

    def __init__(self, folder: Path) -> None:
        try:
            with quiet_loading():
                self._prepare = DetrImageProcessor.from_pretrained(folder, local_files_only=True)
                self._model, report = DetrForObjectDetection.from_pretrained(
                    folder,
                    attn_implementation="eager",  # The faster ones return no attention.
                    local_files_only=True,
                    use_safetensors=True,
                    output_loading_info=True,
                )
            if report["missing_keys"]:  # transformers would fill them with random numbers.
                raise ValueError(f"it lacks {listing(sorted(report['missing_keys']), 3)}")
            self._names = self._model.config.id2label
            if not any(name.lower() in VEHICLES for name in self._names.values()):
                raise ValueError(f"none of its classes is {listing(VEHICLES)}")
        except ImportError:
            raise
        except Exception as error:  # Three libraries read the folder, each with its own errors.
            raise GazelabError(
                f"{folder} is not a DETR that finds vehicles: {str(error).rstrip('.')}. "
                "Download the model again."
            ) from error

    def find_vehicles(self, rgb: Pixels, min_confidence: float) -> Vehicles:
        """The vehicles, and the sum of the last decoder layer's attention for each."""
        inputs = self._prepare(images=Image.fromarray(rgb), return_tensors="pt")
        grids = []  # The attention comes flat. Its rows and columns are those of this layer.
        layer = self._model.model.input_projection
        noting_grid = layer.register_forward_hook(lambda *call: grids.append(call[-1].shape[2:]))
        with torch.inference_mode(), noting_grid:
            output = self._model(**inputs, output_attentions=True)
        # The last class stands for "no object".
        confidence, classes = output.logits[0].softmax(-1)[:, :-1].max(-1)
        labels = [self._names[index].lower() for index in classes.tolist()]
        kept = [
            query
            for query in confidence.argsort(descending=True).tolist()
            if labels[query] in VEHICLES and confidence[query] > min_confidence
        ]
        edges = box_convert(output.pred_boxes[0, kept], "cxcywh", "xyxy").numpy()
        by_query = output.cross_attentions[-1][0].mean(0)[kept]
        # Each query's attention sums to 1, so a distant car's few cells would swamp a near one's.
        cells = (by_query / by_query.amax(1, keepdim=True)).sum(0).numpy()
        return Vehicles(
            [labels[query] for query in kept],
            edges * np.tile(rgb.shape[1::-1], 2),
            cells.reshape(grids[0]),
        )
