"""The named methods that protocols, commands and array functions all accept."""

from typing import Literal

FixationMethod = Literal["adaptive", "tobii-ivt", "idt"]
FixationStart = Literal["settled", "landing"]
LARGEST_IGNORED_DEG = 5
"""The most that `min_saccade_deg` can be. A larger number was probably meant as pixels."""
BinariseMethod = Literal["mass", "otsu", "peak", "area"]
SsimWindow = Literal["gaussian", "whole"]
