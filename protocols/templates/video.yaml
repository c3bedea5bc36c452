# The design of Ambrosishvili, Mazna, Hareb and Martinet, "Comparison of attention metrics for RGB
# and event data", on clips in place of still frames. See docs/video-template.md.
# After any change, `gazelab check` lists every mistake with its line.
format: 2
title: Attention on RGB and event-camera clips

#include _lab

debrief: |
  That was all. Thank you.

  We compare where people look in ordinary video and in video from an event camera.
  The counting gave your eyes a goal; it was not a test of you.

# Asked after consent. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number, min: 0, max: 120}
  sex: {text: Sex, kind: choice, choices: [female, male, other]}
  glasses: {text: Wears glasses, kind: yes-no}
  driving_licence: {text: Has a driving licence, kind: yes-no}
  experience: {text: Has done eye tracking or seen event data before, kind: yes-no}

# A clip plays once from its start to its end, so these tasks need no duration_s.
tasks:
  free_viewing:            # visual, bottom-up attention (BU)
    cross_s: 1             # the fixation cross before each clip
    shuffle: true
    instructions: |
      You will see four short clips of streets.

      Look at the cross when it appears. Then watch the clip as you like.
  counting:                # cognitive, top-down attention (TD)
    cross_s: 1
    shuffle: true
    response: count        # the operator keys in the spoken number
    counts: vehicles       # the right answer is the number of the scene's areas with this tag
    instructions: |
      You will see four more clips. Look at the cross when it appears.

      Count all the cars, trucks and buses that you see at any time in the clip.
      Count each one once, even if it is hidden for a moment. Say the number at the end.

# Scenes are listed in stimuli/scenes.yaml; `gazelab stimuli` replaces them with your own.
# The event subsets are offset from the RGB ones, so that nobody sees a scene in both modalities.
subsets:
  R1: {modality: rgb, scenes: [s01, s02]}
  R2: {modality: rgb, scenes: [s03, s04]}
  R3: {modality: rgb, scenes: [s05, s06]}
  R4: {modality: rgb, scenes: [s07, s08]}
  E1: {modality: event, scenes: [s05, s06]}
  E2: {modality: event, scenes: [s07, s08]}
  E3: {modality: event, scenes: [s01, s02]}
  E4: {modality: event, scenes: [s03, s04]}

# A group does its tasks in the order written. A new participant joins the least-filled group.
groups:
  A: {free_viewing: [R1, E1], counting: [R2, E2]}
  B: {free_viewing: [R2, E2], counting: [R1, E1]}
  C: {free_viewing: [R3, E3], counting: [R4, E4]}
  D: {free_viewing: [R4, E4], counting: [R3, E3]}
allow_repeated_scenes: false

# The labels that mean a tag in a table of boxes. Boxes get the first tag, unless you name another.
box_labels:
  vehicles: [vehicle, car, van, bus, truck, lorry]

#include _analysis

# On clips, Itti-Koch has flicker and motion too. For other kinds, see docs/models.md.
models:
  itti_koch: {kind: itti-koch}
  centre_bias: {kind: centre-bias}
  # vehicles: {kind: boxes, tag: vehicles}   # the tracks, in place of the paper's detectors

# The rows of the table. Each is scored in every window of a clip: docs/attention-over-time.md.
comparisons:
  "RGB: TD vs BU":
    a: {task: counting, modality: rgb}
    b: {task: free_viewing, modality: rgb}
  "Event: TD vs BU":
    a: {task: counting, modality: event}
    b: {task: free_viewing, modality: event}
  "BU: RGB vs event":
    a: {task: free_viewing, modality: rgb}
    b: {task: free_viewing, modality: event}
  "TD: RGB vs event":
    a: {task: counting, modality: rgb}
    b: {task: counting, modality: event}
  "RGB: BU vs Itti-Koch":
    a: {task: free_viewing, modality: rgb}
    b: {model: itti_koch, modality: rgb}
  "Event: BU vs Itti-Koch":
    a: {task: free_viewing, modality: event}
    b: {model: itti_koch, modality: event}
  "RGB: BU vs centre bias":
    a: {task: free_viewing, modality: rgb}
    b: {model: centre_bias, modality: rgb}
  "Event: BU vs centre bias":
    a: {task: free_viewing, modality: event}
    b: {model: centre_bias, modality: event}

# Only for the report and its methods text. You can fill these in after recording.
reporting:
  head_rest:               # yes, no, or a description
  lighting:                # such as: dim ceiling light, no daylight
  abbreviations:
    TD: top-down attention, in the counting task
    BU: bottom-up attention, in free viewing
    RGB: ordinary colour video

# Claims to test: one comparison agrees more than another.
contrasts:
  RGB and event agree more when counting:
    higher: "TD: RGB vs event"
    lower: "BU: RGB vs event"

# Claims about any measure. Each difference is the first level minus the second: docs/effects.md.
# An effect on an area is also followed over the time of the clips: docs/time-course.md.
effects:
  Counting draws the gaze to vehicles:
    measure: dwell_percent
    area: vehicles
    by: task
    levels: [counting, free_viewing]
