"""The files that are made from the code: two pages of the manual, and the editors' schema."""

import json
from pathlib import Path

from gazelab.study.editor_schema import SUPPLIED_SCHEMA
from tools.reference.columns_page import columns_page
from tools.reference.json_schema import protocol_schema
from tools.reference.keys_page import keys_page

COMMAND = "python -m tools.reference"
ROOT = Path(__file__).resolve().parents[2]
_NOTICE = f"<!-- Made by `{COMMAND}`. Change the descriptions in the code, not here. -->\n\n"


def generated() -> dict[str, str]:
    """The text that each file should have, by its path in the repository."""
    return {
        "docs/protocol-keys.md": _NOTICE + keys_page(),
        "docs/result-columns.md": _NOTICE + columns_page(),
        f"protocols/{SUPPLIED_SCHEMA}": json.dumps(protocol_schema(), indent=1) + "\n",
    }
