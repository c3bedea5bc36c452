"""The part of a protocol that names computational models of attention."""

from pathlib import PureWindowsPath
from typing import Annotated, Literal

from pydantic import Field, model_validator

from gazelab.protocols.schema.values import AnyCase, Name, Names, Tag, Value

ModelKind = Literal["itti-koch", "detr", "rvt", "boxes", "folder", "callable", "centre-bias"]
"""Each is run by the file `analysis/models/<kind>_model.py`."""


class ModelSettings(Value):
    """A model. `path` is its weights, box file or folder of maps, relative to the study."""

    kind: Annotated[ModelKind, AnyCase]
    """Where the model's maps come from. See docs/models.md."""
    path: str | None = None
    """The model's weights, its table of boxes or its folder of maps, relative to the study. The
    kinds `boxes` and `folder` need one."""
    source: Name | None = None
    """What the results call this model, such as the program that made its boxes. A table of boxes
    needs one."""
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    """Boxes whose confidence is lower than this are left out. If it is empty, it is 0.9 for `detr`
    and 0.1 for `rvt`."""
    labels: Names = ()
    """The labels that count in a table of boxes. They are not needed if all of its labels mean one
    thing."""
    tag: Tag | None = None
    """For the kind `boxes`, a tag whose areas give the boxes in place of a table. These areas may
    move."""

    @property
    def public_path(self) -> str | None:
        """`path` without any folder outside the study, since results get shared."""
        typed = PureWindowsPath(self.path or "")  # Which reads both kinds of slash.
        return typed.name if typed.anchor or str(typed).startswith(("~", "..")) else self.path

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> "ModelSettings":
        if self.tag and (
            self.kind != "boxes" or self.path or self.labels or self.min_confidence is not None
        ):
            raise ValueError(
                "a tag takes the place of a box file, so it goes only with kind: boxes and a "
                "source. Delete the tag, or the other settings."
            )
        if self.kind in ("boxes", "folder") and not (self.path or self.tag):
            other = ", or the tag of some areas" * (self.kind == "boxes")
            raise ValueError(f"a model of kind {self.kind} needs a path. Add one{other}.")
        if self.kind == "boxes" and self.path and not self.source:
            raise ValueError("boxes are labelled by where they came from. Add a source.")
        if self.kind != "boxes" and self.labels:
            raise ValueError("only a model of kind boxes takes labels. Delete them.")
        return self
