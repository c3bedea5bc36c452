"""The Recurrent Vision Transformer of Gehrig and Scaramuzza (CVPR 2023), for inference.

The network is a set of functions over a checkpoint's tensors. It has no parameters of its own, so
it cannot run on random ones. Layers are looked up by the names that the authors' checkpoints use.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as ops

from gazelab.errors import listing

INPUT_CHANNELS = 20
STRIDES_PX = (8, 16, 32)
"""Of the last three stages, which the detector reads."""


class NetworkSize(NamedTuple):
    name: str
    head_width: int
    bottlenecks: int


class Training(NamedTuple):
    """What follows from the data set that a checkpoint was trained on."""

    name: str
    partition: tuple[int, int]
    input_width_px: int
    car_class: int


SIZES_BY_WIDTH = {
    32: NetworkSize("tiny", 32, 1),
    48: NetworkSize("small", 24, 1),
    64: NetworkSize("base", 32, 2),
}
TRAINING_BY_CLASSES = {2: Training("Gen1", (8, 10), 304, 0), 3: Training("1Mpx", (6, 10), 640, 2)}


class Memory(NamedTuple):
    """A stage's LSTM state, each (1, channels, height, width). `hidden` is the stage's output."""

    hidden: Tensor
    cell: Tensor


class Network:
    """One of the six published variants. Raises ValueError unless the weights fit it exactly."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights
        self._unread = {name for name in weights if not name.endswith(".num_batches_tracked")}
        self._width = self._weight("backbone.stages.0.downsample_cf2cl.norm.weight").numel()
        self._classes = self._weight("yolox_head.cls_preds.0.bias").numel()
        if self._width not in SIZES_BY_WIDTH or self._classes not in TRAINING_BY_CLASSES:
            raise ValueError(f"no variant has width {self._width} and {self._classes} classes")
        self.size = SIZES_BY_WIDTH[self._width]
        self.training = TRAINING_BY_CLASSES[self._classes]
        # One pass asks for every tensor by name and shape.
        self.detect(self.step(torch.zeros(INPUT_CHANNELS, 1, 1)))
        if self._unread:
            raise ValueError(f"RVT has no use for {listing(sorted(self._unread), 3)}")

    def step(self, histogram: Tensor, before: Sequence[Memory] = ()) -> list[Memory]:
        """The four stages' states after one window of events, (20, height, width)."""
        rows, columns = (STRIDES_PX[-1] * cells for cells in self.training.partition)
        _, height, width = histogram.shape
        x = ops.pad(histogram.float(), (0, -width % columns, 0, -height % rows))[None]
        after = []
        for index in range(4):
            stage, channels = f"backbone.stages.{index}", self._width << index
            size, stride = (3, 2) if index else (7, 4)
            x = self._conv(f"{stage}.downsample_cf2cl.conv", x, channels, size, stride, bias=False)
            tokens = self._norm(f"{stage}.downsample_cf2cl.norm", x[0].permute(1, 2, 0))
            tokens = self._block(f"{stage}.att_blocks.0.att_window", tokens, dilated=False)
            tokens = self._block(f"{stage}.att_blocks.0.att_grid", tokens, dilated=True)
            x = tokens.permute(2, 0, 1)[None]
            memory = before[index] if before else Memory(torch.zeros_like(x), torch.zeros_like(x))
            after.append(self._lstm(f"{stage}.lstm.conv1x1", x, memory))
            x = after[-1].hidden
        return after

    def detect(self, memories: Sequence[Memory]) -> Tensor:
        """A row per candidate: centre x and y, width, height, objectness and each class's score."""
        levels = enumerate(self.pyramid(memories))
        return torch.cat([self._head(level, features) for level, features in levels])

    def pyramid(self, memories: Sequence[Memory]) -> list[Tensor]:
        """The last three stages mixed from coarse to fine and back, the finest first."""
        fine, middle, coarse = (memory.hidden for memory in memories[1:])
        narrow, medium, wide = fine.shape[1], middle.shape[1], coarse.shape[1]
        coarse = self._unit("fpn.lateral_conv0", coarse, medium)
        middle = self._merge("fpn.C3_p4", _doubled(coarse), middle, medium)
        middle = self._unit("fpn.reduce_conv1", middle, narrow)
        fine = self._merge("fpn.C3_p3", _doubled(middle), fine, narrow)
        from_fine = self._unit("fpn.bu_conv2", fine, narrow, size=3, stride=2)
        middle = self._merge("fpn.C3_n3", from_fine, middle, medium)
        from_middle = self._unit("fpn.bu_conv1", middle, medium, size=3, stride=2)
        return [fine, middle, self._merge("fpn.C3_n4", from_middle, coarse, wide)]

    def _block(self, name: str, tokens: Tensor, *, dilated: bool) -> Tensor:
        """A transformer block on (height, width, channels)."""
        channels = tokens.shape[-1]
        # The local block comes straight after the stage's own normalisation.
        x = self._norm(f"{name}.norm1", tokens) if dilated else tokens
        x = self._attention(f"{name}.self_attn", x, dilated=dilated)
        tokens = tokens + x * self._weight(f"{name}.ls1.gamma", channels)
        x = self._linear(f"{name}.mlp.net.0.0", self._norm(f"{name}.norm2", tokens), 4 * channels)
        x = self._linear(f"{name}.mlp.net.2", ops.gelu(x), channels)
        return tokens + x * self._weight(f"{name}.ls2.gamma", channels)

    def _attention(self, name: str, tokens: Tensor, *, dilated: bool) -> Tensor:
        """Self-attention within groups of tokens: neighbours, or spread evenly over the image."""
        height, width, channels = tokens.shape
        rows, columns = self.training.partition
        index = torch.arange(height * width)
        if dilated:
            groups = index.view(rows, height // rows, columns, -1).permute(1, 3, 0, 2)
        else:
            groups = index.view(-1, rows, width // columns, columns).permute(0, 2, 1, 3)
        order = groups.flatten()
        projected = self._linear(f"{name}.qkv", tokens.flatten(0, 1)[order], 3 * channels)
        heads = channels // self.size.head_width
        by_head = projected.view(-1, rows * columns, heads, 3, self.size.head_width)
        query, key, value = by_head.permute(3, 0, 2, 1, 4)
        mixed = ops.scaled_dot_product_attention(query, key, value).transpose(1, 2)
        in_place = mixed.reshape(-1, channels)[order.argsort()].view(height, width, channels)
        return self._linear(f"{name}.proj", in_place, channels)

    def _lstm(self, name: str, x: Tensor, before: Memory) -> Memory:
        gates = self._conv(name, torch.cat([x, before.hidden], 1), 4 * x.shape[1])
        keep, admit, show, news = gates.chunk(4, 1)
        cell = keep.sigmoid() * before.cell + admit.sigmoid() * news.tanh()
        return Memory(show.sigmoid() * cell.tanh(), cell)

    def _merge(self, name: str, first: Tensor, second: Tensor, channels: int) -> Tensor:
        """A cross-stage partial layer: half of the channels go through the bottlenecks."""
        both, half = torch.cat([first, second], 1), channels // 2
        deep = self._unit(f"{name}.conv1", both, half)
        for index in range(self.size.bottlenecks):
            deep = self._unit(f"{name}.m.{index}.conv1", deep, half)
            deep = self._unit(f"{name}.m.{index}.conv2", deep, half, size=3)
        shallow = self._unit(f"{name}.conv2", both, half)
        return self._unit(f"{name}.conv3", torch.cat([deep, shallow], 1), channels)

    def _head(self, level: int, features: Tensor) -> Tensor:
        channels = 2 * self._width
        what = where = self._unit(f"yolox_head.stems.{level}", features, channels)
        for index in range(2):
            what = self._unit(f"yolox_head.cls_convs.{level}.{index}", what, channels, size=3)
            where = self._unit(f"yolox_head.reg_convs.{level}.{index}", where, channels, size=3)
        box = self._conv(f"yolox_head.reg_preds.{level}", where, 4)[0]
        objectness = self._conv(f"yolox_head.obj_preds.{level}", where, 1)[0].sigmoid()
        classes = self._conv(f"yolox_head.cls_preds.{level}", what, self._classes)[0].sigmoid()
        rows, columns = map(torch.arange, box.shape[1:])
        cells = torch.meshgrid(columns, rows, indexing="xy")
        box_px = torch.cat([box[:2] + torch.stack(cells), box[2:].exp()]) * STRIDES_PX[level]
        return torch.cat([box_px, objectness, classes]).flatten(1).T

    def _unit(self, name: str, x: Tensor, channels: int, size: int = 1, stride: int = 1) -> Tensor:
        """Convolution, batch normalisation and SiLU."""
        x = self._conv(f"{name}.conv", x, channels, size, stride, bias=False)
        mean, variance, gain, offset = (
            self._weight(f"{name}.bn.{part}", channels)
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        return ops.silu(ops.batch_norm(x, mean, variance, gain, offset))

    def _conv(
        self, name: str, x: Tensor, channels: int, size: int = 1, stride: int = 1, bias: bool = True
    ) -> Tensor:
        kernel = self._weight(f"{name}.weight", channels, x.shape[1], size, size)
        offset = self._weight(f"{name}.bias", channels) if bias else None
        return ops.conv2d(x, kernel, offset, stride, padding=size // 2)

    def _linear(self, name: str, x: Tensor, channels: int) -> Tensor:
        matrix = self._weight(f"{name}.weight", channels, x.shape[-1])
        return ops.linear(x, matrix, self._weight(f"{name}.bias", channels))

    def _norm(self, name: str, x: Tensor) -> Tensor:
        gain, offset = (self._weight(f"{name}.{part}", x.shape[-1]) for part in ("weight", "bias"))
        return ops.layer_norm(x, gain.shape, gain, offset)

    def _weight(self, name: str, *shape: int) -> Tensor:
        if name not in self._weights:
            raise ValueError(f"it lacks {name}")
        weight = self._weights[name]
        if shape and weight.shape != shape:
            raise ValueError(f"{name} has the shape {tuple(weight.shape)}, not {shape}")
        self._unread.discard(name)
        return weight


def _doubled(features: Tensor) -> Tensor:
    return features.repeat_interleave(2, 2).repeat_interleave(2, 3)
