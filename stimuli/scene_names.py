"""Which scene a name means, when it is the name of the scene's file or in another letter case."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from gazelab.files import fold, to_id
from gazelab.stimuli.scenes import Scene


def file_stem(name: str) -> str:
    """A name without its folders, and without the ending of an image or a video.

    >>> file_stem("posters/Poster 1.JPG"), file_stem("take 1.5")
    ('Poster 1', 'take 1.5')
    """
    from gazelab.stimuli import images  # Slow to import.
    from gazelab.stimuli.video import container

    last = name.replace("\\", "/").rpartition("/")[2]
    is_media = last.lower().endswith((*images.SUFFIXES, *container.SUFFIXES))
    return last.rpartition(".")[0] if is_media else last


def _plain(name: str) -> str:
    return " ".join(fold(name).split())


class SceneNames:
    """A study's scenes by their ids and by the names of the files that they were made from."""

    def __init__(self, scenes: Mapping[str, Scene]) -> None:
        self._scenes = scenes

    def meant(self, name: str) -> list[str]:
        """The ids of the scenes that it may mean. An id means only its own scene."""
        if name in self._scenes:
            return [name]
        forms = _plain(name), _plain(file_stem(name.strip()))
        return sorted({scene for form in forms for scene in self._by_name.get(form, ())})

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for name, scene in self._scenes.items():
            found[_plain(name)].add(name)
            # A scene that was cut from a file is not that file.
            if to_id(stem := file_stem(scene.source)) == name:
                found[_plain(stem)].add(name)
        return found
