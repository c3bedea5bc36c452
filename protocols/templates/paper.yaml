# The study of Ambrosishvili, Mazna, Hareb and Martinet,
# "Comparison of attention metrics for RGB and event data".
# After any change, `gazelab check` lists every mistake with its line.
format: 2
title: Attention on RGB and event-camera scenes

#include _lab

debrief: |
  That was all. Thank you.

  We compare where people look in ordinary photographs and in pictures from an event camera.
  The counting gave your eyes a goal; it was not a test of you.

# Asked after consent. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number, min: 0, max: 120}
  sex: {text: Sex, kind: choice, choices: [female, male, other]}
  glasses: {text: Wears glasses, kind: yes-no}
  driving_licence: {text: Has a driving licence, kind: yes-no}
  experience: {text: Has done eye tracking or seen event data before, kind: yes-no}

tasks:
  free_viewing:            # visual, bottom-up attention (BU)
    duration_s: 7          # for each image
    cross_s: 1             # the fixation cross before it
    shuffle: true
    instructions: |
      You will see ten pictures of streets, each for a few seconds.

      Look at the cross when it appears. Then look at the picture as you like.
  counting:                # cognitive, top-down attention (TD)
    duration_s: 7
    cross_s: 1
    shuffle: true
    response: count        # the operator keys in the spoken number
    counts: vehicles       # the tag of the areas that it is scored against, if they are marked
    instructions: |
      You will see ten more pictures. Look at the cross when it appears.

      In each picture, count the four-wheeled vehicles aloud: cars, trucks and buses.

# Scenes are listed in stimuli/scenes.yaml; `gazelab stimuli` replaces them with your own.
# The event subsets are offset from the RGB ones, so that nobody sees a scene in both modalities.
subsets:
  R1: {modality: rgb, scenes: [s01, s02, s03, s04, s05]}
  R2: {modality: rgb, scenes: [s06, s07, s08, s09, s10]}
  R3: {modality: rgb, scenes: [s11, s12, s13, s14, s15]}
  R4: {modality: rgb, scenes: [s16, s17, s18, s19, s20]}
  E1: {modality: event, scenes: [s11, s12, s13, s14, s15]}
  E2: {modality: event, scenes: [s16, s17, s18, s19, s20]}
  E3: {modality: event, scenes: [s01, s02, s03, s04, s05]}
  E4: {modality: event, scenes: [s06, s07, s08, s09, s10]}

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

# A kind is itti-koch, detr, rvt, centre-bias, boxes (a file), folder (your own maps) or callable
# (given from Python). Further keys are path, source, min_confidence and, for boxes, labels.
# A model that cannot run leaves its row empty, with the remedy.
models:
  itti_koch: {kind: itti-koch}
  detr: {kind: detr}
  rvt:
    kind: rvt
    path:                  # a checkpoint from RVT's authors

# The rows of the table. `published` holds the paper's Table 1, which the report shows apart.
comparisons:
  "RGB: TD vs BU":
    a: {task: counting, modality: rgb}
    b: {task: free_viewing, modality: rgb}
    published: {ssim: 0.7628, cc: 0.5048, iou: 0.1600, sim: 0.0321, kls: 0.9968}
  "Event: TD vs BU":
    a: {task: counting, modality: event}
    b: {task: free_viewing, modality: event}
    published: {ssim: 0.7143, cc: 0.4238, iou: 0.1305, sim: 0.0301, kls: 0.9934}
  "BU: RGB vs event":
    a: {task: free_viewing, modality: rgb}
    b: {task: free_viewing, modality: event}
    published: {ssim: 0.6808, cc: 0.4318, iou: 0.1401, sim: 0.0402, kls: 0.9978}
  "TD: RGB vs event":
    a: {task: counting, modality: rgb}
    b: {task: counting, modality: event}
    published: {ssim: 0.8261, cc: 0.6104, iou: 0.2064, sim: 0.0306, kls: 0.9996}
  "RGB: BU vs Itti-Koch":
    a: {task: free_viewing, modality: rgb}
    b: {model: itti_koch, modality: rgb}
    published: {ssim: 0.9040, cc: 0.3960, iou: 0.2559, sim: 0.0152, kls: 0.9955}
  "Event: BU vs Itti-Koch":
    a: {task: free_viewing, modality: event}
    b: {model: itti_koch, modality: event}
    published: {ssim: 0.8724, cc: 0.3079, iou: 0.1936, sim: 0.0352, kls: 0.9744}
  "RGB: TD vs DETR":
    a: {task: counting, modality: rgb}
    b: {model: detr, modality: rgb}
    published: {ssim: 0.8502, cc: 0.3115, iou: 0.2151, sim: 0.0170, kls: 0.9971}
  "Event: TD vs RVT":
    a: {task: counting, modality: event}
    b: {model: rvt, modality: event}
    published: {ssim: 0.9398, cc: 0.4997, iou: 0.3487, sim: 0.0224, kls: 0.9916}

# Only for the report and its methods text. You can fill these in after recording.
reporting:
  head_rest:               # yes, no, or a description
  lighting:                # such as: dim ceiling light, no daylight
  published_in: >-
    Table 1 of Ambrosishvili, Mazna, Hareb and Martinet,
    “Comparison of attention metrics for RGB and event data”
  abbreviations:
    TD: top-down attention, in the counting task
    BU: bottom-up attention, in free viewing
    RGB: an ordinary colour image
    DETR: Detection Transformer, which finds objects in images
    RVT: Recurrent Vision Transformer, which finds objects in events

# Claims to test: one comparison agrees more than another.
contrasts:
  RGB and event agree more when counting:
    higher: "TD: RGB vs event"
    lower: "BU: RGB vs event"

# Claims about any measure. Each difference is the first level minus the second: docs/effects.md.
effects:
  Counting draws the gaze to vehicles:
    measure: dwell_percent
    area: vehicles
    by: task
    levels: [counting, free_viewing]
