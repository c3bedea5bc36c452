# The study of Ambrosishvili, Mazna, Hareb and Martinet,
# "Comparison of attention metrics for RGB and event data".
# After any change, `gazelab check` lists every mistake with its line.
format: 1
title: Attention on RGB and event-camera scenes

# Measure your own screen and seat: every angle in the results depends on these five numbers.
screen:
  width_px: 1920
  height_px: 1080
  width_mm: 528            # the picture, without the bezel
  height_mm: 297
  distance_mm: 700         # from the eyes to the screen
  number: 0                # the participant's screen; 0 is the main one
  operator_number:         # a second screen for the operator's view; empty for none
  background_grey: 128     # 0 is black, 255 white
  enlarge_images: true     # false shows small images pixel for pixel; large ones always shrink

tracker:
  serial:                  # needed only when several Tobii trackers are in reach
  rate_hz: 60              # the Tobii Pro Nano's only rate

calibration:
  points: 5                # 5, 9, or a list of [x, y] from [0, 0] top-left to [1, 1] bottom-right
  validation_points: 4     # other places, on which the calibration is judged
  max_accuracy_deg: 1.0    # a result past any of these limits needs the operator's reason
  max_rms_s2s_deg: 0.5
  max_std_deg: 0.5
  max_loss_percent: 20
  max_drift_deg: 1.5       # at a fixation cross, past which the operator is told

# Replace this with the text that your ethics board approved.
consent: |
  This study records where you look on the screen. No video of you is stored,
  and the recording is kept under a code, not under your name.

  You may stop at any time, and you may ask for your data to be deleted.

debrief: |
  That was all. Thank you.

  We compare where people look in ordinary photographs and in pictures from an event camera.
  The counting gave your eyes a goal; it was not a test of you.

# Asked before the session. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number}
  sex: {text: Sex, kind: choice, choices: [female, male, other]}
  glasses: {text: Wears glasses, kind: yes-no}
  driving_licence: {text: Has a driving licence, kind: yes-no}
  experience: {text: Has done eye tracking or seen event data before, kind: yes-no}

tasks:
  free_viewing:            # visual, bottom-up attention (BU)
    duration_s: 2          # for each image
    cross_s: 1             # the fixation cross before it
    shuffle: true
    instructions: |
      You will see ten pictures of streets, each for a few seconds.

      Look at the cross when it appears. Then look at the picture as you like.
  counting:                # cognitive, top-down attention (TD)
    duration_s: 2
    cross_s: 1
    shuffle: true
    response: count        # the operator keys in the spoken number
    instructions: |
      You will see ten more pictures. Look at the cross when it appears.

      In each picture, count the four-wheeled vehicles aloud: cars, trucks and buses.

# Scenes are listed in stimuli/scenes.yaml; `gazelab stimuli` replaces them with your own.
# The event subsets are offset from the RGB ones, so that nobody sees a scene in both modalities.
subsets:
  R1: {modality: rgb, scenes: [s01]}
  R2: {modality: rgb, scenes: [s02]}
  E1: {modality: event, scenes: [s03]}
  E2: {modality: event, scenes: [s04]}

# A group does its tasks in the order written. A new participant joins the least-filled group.
groups:
  A: {free_viewing: [R1, E1], counting: [R2, E2]}
  B: {free_viewing: [R2, E2], counting: [R1, E1]}
allow_repeated_scenes: false

# Everything from here down may change after recording. Run `gazelab analyze` again.
analysis:
  fixations: adaptive          # or tobii-ivt, as in Tobii Pro Lab, or idt
  sigma_deg: 1.0               # of the Gaussian drawn around each fixation
  weight: duration             # or count
  equal_participants: true     # each viewer adds the same mass to a map
  keep_onset_fixation: false   # the one under way at onset belongs to the cross
  binarise:
    method: mass               # the smallest region that holds this share of the map's mass;
    share: 0.5                 # or peak, area (a share of those) or otsu
  ssim_window: gaussian        # Wang's 11 x 11 window, or whole for one window over the map
  exclusions:                  # an empty limit is not applied
    interrupted_trials: true
    max_trial_loss_percent: 50
    max_trial_drift_deg:
    min_trial_fixations: 1
    max_participant_loss_percent:
    max_participant_accuracy_deg:
    max_excluded_trials_percent:
  areas:                       # of interest, besides those drawn in stimuli/scenes.yaml
    vehicles: true             # the scenes' vehicle boxes
    model:                     # or the boxes of one of the models below
    margin_deg: 0.5            # added around each area, for the tracker's error
  statistics:
    resamples: 19              # 0 leaves out intervals, ceilings and tests
    confidence: 0.95
    seed: 0
  pool_unlike_sessions: false  # true accepts sessions run with other durations or instructions

# A kind is itti-koch, detr, rvt, centre-bias, boxes (a file), folder (your own maps) or callable
# (given from Python). Further keys are path, source, min_confidence and, for boxes, labels.
# A model that cannot run leaves its row empty, with the remedy.
models:
  itti_koch: {kind: itti-koch}
comparisons:
  "RGB: TD vs BU":
    a: {task: counting, modality: rgb}
    b: {task: free_viewing, modality: rgb}
    published: {ssim: 0.7628, cc: 0.5048, iou: 0.1600, sim: 0.0321, kls: 0.9968}
  "Event: TD vs BU":
    a: {task: counting, modality: event}
    b: {task: free_viewing, modality: event}
    published: {ssim: 0.7143, cc: 0.4238, iou: 0.1305, sim: 0.0301, kls: 0.9934}
  "RGB: BU vs Itti-Koch":
    a: {task: free_viewing, modality: rgb}
    b: {model: itti_koch, modality: rgb}
    published: {ssim: 0.9040, cc: 0.3960, iou: 0.2559, sim: 0.0152, kls: 0.9955}
  "Event: BU vs Itti-Koch":
    a: {task: free_viewing, modality: event}
    b: {model: itti_koch, modality: event}
    published: {ssim: 0.8724, cc: 0.3079, iou: 0.1936, sim: 0.0352, kls: 0.9744}
