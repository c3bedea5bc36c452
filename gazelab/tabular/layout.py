"""How the tables that people save are laid out."""

import re
from functools import lru_cache

DELIMITERS = "\t;,|"
MAX_TITLE_LINES = 200
TOTALS = "total", "totals", "sum", "mean", "average"
"""What begins a row that a spreadsheet adds below the others."""


@lru_cache(maxsize=4096)
def squash(header: str) -> str:
    """A name without the case, spaces and brackets that differ between saves of one file."""
    return re.sub(r"[\W_]+", "", header.casefold().replace("μ", "u"))
