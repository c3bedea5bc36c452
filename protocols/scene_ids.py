"""The places where a protocol names scenes, and the id that each name there stands for."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from frozendict import frozendict

from gazelab.files import fold, is_id, to_id
from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.schema.values import spelling
from gazelab.protocols.trial_tables import SCENE_IDS, Row, Tables
from gazelab.protocols.variables import names_in, quoted
from gazelab.protocols.yaml.typed import setting, typed_key

FindScene = Callable[[str], list[str]]
"""Gives the ids of the scenes that a name may mean."""


def ambiguity(name: str, meant: list[str]) -> str | None:
    said = f"{name} could be scene {' or '.join(meant)}. Call it by the scene's id."
    return said if meant[1:] else None


def kept_ids(tables: Tables) -> Mapping[str, str]:
    """The id for each name that is not the id itself."""
    return tables[SCENE_IDS][0].cells if SCENE_IDS in tables else frozendict()


def scene_settings(task: Task) -> list[str]:
    """What its trials show, before their variables are filled in."""
    return [*_scenes_in([step.settings for step in task.steps])] if task.steps else ["{scene}"]


def scene_variables(settings: list[str]) -> set[str]:
    """The variables whose whole value names a scene."""
    whole = (each for each in settings if each.rfind("{") == 0 and each.endswith("}"))
    return {name for each in whole for name in names_in(each)}


def _scenes_in(typed: Any) -> Iterator[str]:
    if isinstance(typed, Mapping):
        for key, each in typed.items():
            if spelling(key) == "scene" and isinstance(name := quoted(each), str):
                yield name
            else:
                yield from _scenes_in(each)
    elif isinstance(typed, list | tuple):
        for each in typed:
            yield from _scenes_in(each)


class SceneIds:
    """Collects the ids while a protocol is read. Without `find`, those kept in `tables` hold."""

    def __init__(self, find: FindScene | None, tables: Tables) -> None:
        self._find = find
        self._ids = {} if find else dict(kept_ids(tables))
        self.unknown: dict[str, str] = {}
        """Names that are neither a scene nor fit to be an id, by the id that stands in for each."""
        self._problems: list[str] = []

    def of(self, name: str) -> str:
        if self._find and name and name not in self._ids:
            meant = self._find(name)
            self._ids[name] = meant[0] if len(meant) == 1 else to_id(name)
            if len(meant) != 1 and not is_id(name):
                self.unknown[self._ids[name]] = name
        return self._ids.get(name, name)

    def _of_level(self, name: str) -> str:
        """A condition may also select what is no scene, such as a screen without an image."""
        if self._find and len(meant := self._find(name)) != 1:
            self._problems += filter(None, [ambiguity(name, meant)])
            return name
        return self.of(name)

    def among(self, tables: Tables) -> Tables:
        """The tables with these ids, so that a session keeps both together."""
        ids = frozendict({name: id_ for name, id_ in self._ids.items() if name != id_})
        own = {name: rows for name, rows in tables.items() if name != SCENE_IDS}
        return own | ({SCENE_IDS: (Row(0, ids),)} if ids else {})

    def problems(self) -> Iterator[str]:
        yield from self._problems
        # Files of one name in two folders are two pictures, and a scene is only one of them.
        seen: dict[str, tuple[str, str]] = {}
        for name, id_ in self._ids.items():
            if folder := fold(name).replace("\\", "/").rpartition("/")[0]:
                first_folder, first = seen.setdefault(id_, (folder, name))
                if folder != first_folder:
                    yield f"{first} and {name} would both be scene {id_}. Call each by its id."

    def put_into(self, data: dict[str, Any]) -> None:
        """Replace the names in the subsets and the conditions of a protocol as it was typed."""
        variables = {"scene", *scene_variables([*_scenes_in(setting(data, "tasks"))])}
        planted = _entries(setting(data, "simulation"), "effects")
        effects = _entries(data, "effects")
        for subset in _entries(data, "subsets"):
            _replace(subset, typed_key(subset, "scenes"), self.of)
        sides = (setting(each, side) for each in _entries(data, "comparisons") for side in "ab")
        for condition in (*sides, *(setting(each, "where") for each in (*effects, *planted))):
            for key in condition if isinstance(condition, dict) else ():
                if spelling(key) in variables:
                    _replace(condition, key, self._of_level)
        for factor in (*effects, *(setting(each, "interaction") for each in effects)):
            if spelling(str(setting(factor, "by"))) in variables:
                if isinstance(levels := factor.get(key := typed_key(factor, "levels")), str):
                    factor[key] = [each.strip() for each in levels.split(",")]
                _replace(factor, key, self._of_level)


def _replace(settings: dict[str, Any], key: str, id_of: Callable[[str], str]) -> None:
    if isinstance(typed := settings.get(key), str):
        settings[key] = id_of(typed)
    elif isinstance(typed, list):
        settings[key] = [id_of(each) if isinstance(each, str) else each for each in typed]


def _entries(data: Any, section: str) -> list[dict[str, Any]]:
    entries = setting(data, section)
    return [e for e in entries.values() if isinstance(e, dict)] if isinstance(entries, dict) else []
