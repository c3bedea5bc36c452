# Everyone looks freely at the same images.
# After any change, `gazelab check` lists every mistake with its line.
format: 2
title: Free viewing

#include _lab

# Asked after consent. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number, min: 0, max: 120}
  glasses: {text: Wears glasses, kind: yes-no}

tasks:
  free_viewing:
    duration_s: 5          # for each image
    cross_s: 1             # the fixation cross before it
    shuffle: true
    response: none         # or count, for a number that the operator keys in
    instructions: |
      You will see some pictures, each for a few seconds.

      Look at the cross when it appears. Then look at the picture as you like.

# Scenes are listed in stimuli/scenes.yaml; `gazelab stimuli` replaces them with your own.
subsets:
  pictures:
    scenes: [s01, s02, s03, s04, s05, s06, s07, s08, s09, s10,
             s11, s12, s13, s14, s15, s16, s17, s18, s19, s20]

# A group does its tasks in the order written. A new participant joins the least-filled group.
groups:
  all: {free_viewing: [pictures]}
allow_repeated_scenes: false

#include _analysis

# A kind is itti-koch, detr, rvt, centre-bias, boxes (a file), folder (your own maps) or callable
# (given from Python). Further keys are path, source, min_confidence and, for boxes, labels.
# A model that cannot run leaves its row empty, with the remedy.
models:
  itti_koch: {kind: itti-koch}
  centre_bias: {kind: centre-bias}

# The rows of the table.
comparisons:
  Viewers vs Itti-Koch:
    a: {task: free_viewing}
    b: {model: itti_koch}
  Viewers vs centre bias:
    a: {task: free_viewing}
    b: {model: centre_bias}

# Claims about any measure. Each difference is the first level minus the second: docs/effects.md.
effects:
  More gaze is lost behind glasses: {measure: loss_percent, by: answer_glasses, levels: [yes, no]}
