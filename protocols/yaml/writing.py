"""Values as the text of a new YAML file."""

from typing import Any

import yaml


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def represent_str(self, data: str) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(data: Any, width: int, *, in_brackets: bool = False) -> str:
    """Keys keep their order, and a text of several lines keeps its lines."""
    flow = in_brackets or None
    return yaml.dump(
        data,
        Dumper=_Dumper,
        default_flow_style=flow,
        width=width,
        allow_unicode=True,
        sort_keys=False,
    )
