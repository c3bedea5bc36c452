# Your own PsychoPy script shows the trials, and gazelab calibrates and records.
# docs/own-script.md has a complete script. A protocol for one has no tasks.
format: 2
title: My experiment

#include _lab

#include _analysis

# An effect can use any variable that the script gives its trials. For example:
# effects:
#   Old pictures are answered sooner:
#     measure: rt_s
#     by: status
#     levels: [old, new]
