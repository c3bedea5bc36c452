"""Changing a protocol or a scene list while keeping its comments."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError, YAMLWarning
from ruamel.yaml.scalarstring import walk_tree
from ruamel.yaml.tokens import CommentToken
from yaml import ScalarToken, TagToken, scan
from yaml.reader import Reader

from gazelab.errors import GazelabError
from gazelab.files import write_whole
from gazelab.protocols.yaml.document import LOADER
from gazelab.protocols.yaml.set_aside import set_aside


@contextmanager
def editing(
    path: Path, width: int = 100, untouched: tuple[str, Sequence[bool]] = ("", ())
) -> Iterator[Any]:
    """Yield a file that `load_protocol` accepts as nested mappings, and save it afterwards.

    `untouched` is a key and, for each entry under it, whether a stand-in will do for that one.
    """
    plain, put_back = set_aside(_plain(path), *untouched)
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = width
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", YAMLWarning)
            document = yaml.load(plain)
    # Unlike `Document`, ruamel types what looks like a number or a date, and may fail to.
    except (YAMLError, ValueError, IndexError) as error:
        mark = getattr(error, "problem_mark", None)
        raise GazelabError(
            f"{path.name}{f', line {mark.line + 1}' if mark else ''} cannot be edited "
            f"({getattr(error, 'problem', error)}). Put quotes around text that holds a tab or "
            "looks like a number or a date, delete any '---' line, and try again."
        ) from error
    yield document
    text = io.StringIO()
    yaml.dump(document, text)
    write_whole(path, put_back(text.getvalue()))


def _plain(path: Path) -> str:
    """The file without the tabs and Windows line ends that ruamel refuses or garbles."""
    text: str = Reader(path.read_bytes()).buffer.strip("\ufeff\0").replace("\r\n", "\n")
    parts, done = [], 0
    token: Any
    for token in scan(text, LOADER):
        first, last = token.start_mark, token.end_mark
        if isinstance(token, TagToken) and token.value != ("!!", "str"):
            raise GazelabError(
                f"{path.name}, line {first.line + 1} cannot be edited. Put quotes around "
                "text that starts with '!'."
            )
        if isinstance(token, ScalarToken):
            parts += [text[done : first.index].replace("\t", " "), text[first.index : last.index]]
            done = last.index
    return "".join(parts) + text[done:].replace("\t", " ")


def in_line(value: list[Any] | dict[str, Any]) -> Any:
    """A list or a mapping that is written in brackets."""
    flowing = CommentedSeq(value) if isinstance(value, list) else CommentedMap(value)
    flowing.fa.set_flow_style()
    return flowing


def with_lines(value: dict[str, Any]) -> dict[str, Any]:
    """A new mapping in which each text of several lines is written with its lines."""
    walk_tree(value)
    return value


def take_comments(mapping: Any, key: Any) -> dict[int, str]:
    """The comments around and under a key, with their indentation, by line."""
    found: dict[int, str] = {}
    for token in _comment_tokens([mapping.ca.items.pop(key, None), mapping[key]]):
        lines = (" " * token.start_mark.column + token.value).split("\n")
        found |= {n: text for n, text in enumerate(lines, token.start_mark.line) if text.strip()}
    return found


def _comment_tokens(node: Any) -> Iterator[CommentToken]:
    if isinstance(node, CommentToken):
        yield node
    if isinstance(node, CommentedMap | CommentedSeq):
        yield from _comment_tokens([node.ca.comment, *node.ca.items.values(), node.ca.end])
    if isinstance(node, list | dict):
        for each in node.values() if isinstance(node, dict) else node:
            yield from _comment_tokens(each)


def put_comments(mapping: Any, key: Any, line: int, comments: Mapping[int, str]) -> None:
    """Write comments above, beside and below a value in brackets, as they stood to `line`."""
    above = [_token(comments[n]) for n in sorted(comments) if n < line]
    rest = [comments.get(line, "").strip(), *(comments[n] for n in sorted(comments) if n > line)]
    after = _token("\n".join(rest)) if any(rest) else None
    mapping.ca.items[key] = [None, above or None, after, None]


def _token(text: str) -> CommentToken:
    return CommentToken(f"{text}\n", CommentMark(0))
