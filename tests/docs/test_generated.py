"""The files that are made from the code are up to date."""

from typing import Annotated

import pytest
from pydantic import BeforeValidator

from gazelab.protocols.schema.groups import Block
from tools.reference import COMMAND, ROOT, generated
from tools.reference.keys import keys_of, unpacked


def test_they_are_up_to_date():
    stale = [name for name, text in generated().items() if (ROOT / name).read_text("utf-8") != text]
    assert not stale, f"Out of date: {', '.join(stale)}. Renew them with: {COMMAND}"


def test_a_key_must_be_described():
    with pytest.raises(TypeError, match=r"Block\.task needs a docstring"):
        keys_of(Block)  # Nobody types its fields, so they have none.


def test_a_short_form_must_be_declared():
    with pytest.raises(TypeError, match="Put `Forms` beside it"):
        unpacked(Annotated[int, BeforeValidator(len)])
