"""The building blocks of every frozen value that is read from a file."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, TypeVar

from frozendict import frozendict
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WrapSerializer,
    model_validator,
)
from typing_extensions import Self

from gazelab.files import ID_RULE, is_id

T = TypeVar("T")
DEFAULT_MODALITY = "rgb"


class Forms:
    """What may be typed for a key whose own type does not say it, as with a short form.

    Pydantic ignores this. The reference shows `words`, and the editors' schema accepts `types`.
    """

    def __init__(self, words: str, *types: Any) -> None:
        self.words, self.types = words, types


def _id(text: str) -> str:
    # A name copied from a file on macOS has its accents as separate characters.
    for form in (text, unicodedata.normalize("NFC", text)):
        if is_id(form):
            return form
    raise ValueError(f"{text!r:.80} cannot be an id. {ID_RULE}")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def as_tag(text: str) -> str:
    """A tag as it is kept: in lower case, with single spaces."""
    if "," in text or not text.strip():
        raise ValueError(f"{text!r:.60} is not one tag. Write several like [signs, red].")
    return " ".join(text.lower().split())


def _once(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


@lru_cache(maxsize=1024)  # A long scene list repeats a few keys thousands of times.
def spelling(key: str) -> str:
    """A setting's name as the models spell it."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def respelled(data: dict[str, T], spell: Callable[[str], str] = spelling) -> dict[str, T]:
    result = {spell(key): value for key, value in data.items()}
    if len(result) < len(data):
        raise ValueError("one key is written twice, in two spellings. Delete one of them.")
    return result


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Id = Annotated[str, AfterValidator(_id)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
_NAMES = Forms("a name, or a list of names", Name, list[Name])
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), _NAMES]
Ids = Annotated[tuple[Id, ...], BeforeValidator(_listed), _NAMES]
Tag = Annotated[Name, AfterValidator(as_tag)]
Tags = Annotated[tuple[Tag, ...], BeforeValidator(_listed), AfterValidator(_once), _NAMES]
AsDict = WrapSerializer(lambda mapping, serialise: serialise(dict(mapping)))
Frozen = AfterValidator(lambda mapping: frozendict(mapping))
ByName = Annotated[Mapping[Name, T], Frozen, AsDict]
Positive = Annotated[float, Field(gt=0)]
Percent = Annotated[float, Field(ge=0, le=100)]


class Value(BaseModel):
    """Frozen, with no unknown key and no NaN. Keys may be typed in any letter case.

    In a protocol, the docstring under a field is what the manual and editors say of that key.
    """

    main_key: ClassVar[str | None] = None
    """The key whose value may be typed alone, in place of all the settings."""
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_max_length=5_000_000,  # With any limit, pydantic also refuses broken Unicode.
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        if cls.main_key and isinstance(data, str):
            return {cls.main_key: data}
        return respelled(data) if isinstance(data, dict) else data

    def revised(self, **changes: Any) -> Self:
        """A copy with other values, which are not checked."""
        frozen = {k: frozendict(v) if isinstance(v, dict) else v for k, v in changes.items()}
        return self.model_copy(update=frozen)

    def as_typed(self) -> dict[str, Any]:
        """As a file holds it, without what goes without saying."""
        return self.model_dump(mode="json", exclude_defaults=True)
