"""The named methods that protocols, commands and array functions all accept."""

from typing import Literal

FixationMethod = Literal["adaptive", "tobii-ivt", "idt"]
BinariseMethod = Literal["mass", "otsu", "peak", "area"]
SsimWindow = Literal["gaussian", "whole"]
