"""Segment Anything 2.1 (Ravi et al. 2024) through the transformers library."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.models.quiet_loading import quiet_loading
from gazelab.stimuli.images import Pixels


class Segmenter:
    """A model in a folder. Its weights are safetensors, and no code in the folder is run."""

    def __init__(self, folder: Path) -> None:
        with quiet_loading():
            self._prepare = Sam2Processor.from_pretrained(folder, local_files_only=True)
            self._model = Sam2Model.from_pretrained(
                folder, local_files_only=True, use_safetensors=True
            )

    def embed(self, rgb: Pixels) -> Any:
        """All that the model needs to know of an image. This is the slow part."""
        inputs = self._prepare(images=Image.fromarray(rgb), return_tensors="pt")
        with torch.inference_mode():
            return self._model.get_image_embeddings(inputs["pixel_values"])

    def masks_at(self, embedding: Any, across: float, down: float) -> Map:
        """Three coarse masks, positive inside, at these shares of the width and the height."""
        point = torch.tensor([[[[across, down]]]]) * self._prepare.target_size
        with torch.inference_mode():
            output = self._model(image_embeddings=embedding, input_points=point)
        return np.asarray(output.pred_masks[0, 0].numpy())
