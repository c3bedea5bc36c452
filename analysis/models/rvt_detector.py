"""From a checkpoint file and histograms of events to RVT's cars."""

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.ops import box_convert, nms

from gazelab.analysis.models.rvt_network import Memory, Network
from gazelab.errors import GazelabError

MAX_CHECKPOINT_BYTES = 2_000_000_000
MAX_OVERLAP_IOU = 0.45


class _Skipped:
    """Stands for every class and function that a checkpoint names and PyTorch does not vouch for.

    The authors trained with PyTorch 2.0, whose learning-rate scheduler saves one of its own
    methods and with it the whole optimiser. None of that is needed, or imported, or called.
    """

    def __new__(cls, *arguments: object) -> "OrderedDict[object, object]":  # type: ignore[misc]
        return OrderedDict()


def load_network(path: Path) -> Network:
    """The network in one of the authors' Lightning checkpoints. Nothing in the file is run."""
    try:
        return Network(_read_weights(path))
    except Exception as error:  # What PyTorch raises for a damaged file has no common class.
        # PyTorch's own text for a refusal advises switching the protection off.
        refused = isinstance(error, pickle.UnpicklingError)
        cause = "it holds objects that cannot be loaded safely" if refused else error
        raise GazelabError(
            f"{path} is not an RVT checkpoint: {cause}. Download one again from "
            "https://github.com/uzh-rpg/RVT."
        ) from error


def _read_weights(path: Path) -> dict[str, torch.Tensor]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_CHECKPOINT_BYTES:
            raise ValueError(f"it is past the limit of {MAX_CHECKPOINT_BYTES:,} bytes")
    foreign = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(_Skipped, name) for name in foreign]):
        saved = torch.load(path, map_location="cpu", weights_only=True)
    tensors = saved.get("state_dict", saved) if isinstance(saved, dict) else None
    if not isinstance(tensors, dict) or not all(map(torch.is_tensor, tensors.values())):
        raise ValueError("it has no state_dict of tensors")
    if damaged := [name for name, tensor in tensors.items() if not tensor.isfinite().all()]:
        raise ValueError(f"{damaged[0]} is not finite")
    return {name.removeprefix("mdl."): tensor.detach().float() for name, tensor in tensors.items()}


def find_cars(
    network: Network, histograms: Iterable[NDArray[np.uint8]], min_confidence: float
) -> NDArray[np.float32]:
    """Left, top, right and bottom edges of the cars in the last window, the surest first."""
    memories: list[Memory] = []
    for histogram in histograms:
        memories = network.step(torch.from_numpy(histogram), memories)
    candidates = network.detect(memories)
    class_score, best_class = candidates[:, 5:].max(1)
    confidence = candidates[:, 4] * class_score
    cars = (best_class == network.training.car_class) & (confidence >= min_confidence)
    edges_px = box_convert(candidates[cars, :4], "cxcywh", "xyxy")
    return np.asarray(edges_px[nms(edges_px, confidence[cars], MAX_OVERLAP_IOU)].numpy())
