"""A study whose protocol and tables a test writes out."""

import yaml

from gazelab.study import Study
from tests.studies import make_study

SCREEN = {"width_px": 1920, "height_px": 1080, "width_mm": 528, "height_mm": 297}


def study_of(folder, tables, **settings):
    make_study(folder)
    for name, table in tables.items():
        (folder / name).write_text(table, encoding="utf-8")
    protocol = {"format": 2, "screen": SCREEN | {"distance_mm": 700}, **settings}
    (folder / "protocol.yaml").write_text(yaml.safe_dump(protocol, sort_keys=False))
    return Study.open(folder)
