# Everyone looks freely at the same images.
# After any change, `gazelab check` lists every mistake with its line.
format: 1
title: Imported recordings

# Measure your own screen and seat: every angle in the results depends on these five numbers.
screen:
  width_px: 1024
  height_px: 768
  width_mm: 380.0          # the picture, without the bezel
  height_mm: 285.0
  distance_mm: 670.0       # from the eyes to the screen
  number: 0                # the participant's screen; 0 is the main one
  operator_number:         # a second screen for the operator's view; empty for none
  background_grey: 128     # 0 is black, 255 white
  enlarge_images: true     # false shows small images pixel for pixel; large ones always shrink

tracker:
  serial:                  # needed only when several Tobii trackers are in reach
  rate_hz: 100

calibration:
  points: 5                # 5, 9, or a list of [x, y] from [0, 0] top-left to [1, 1] bottom-right
  validation_points: 4     # other places, on which the calibration is judged
  max_accuracy_deg: 1.0    # a result past any of these limits needs the operator's reason
  max_rms_s2s_deg: 0.5
  max_std_deg: 0.5
  max_loss_percent: 20
  max_drift_deg: 1.5       # at a fixation cross, past which the operator is told

tasks:
  free_viewing:
    duration_s: 2.0

subsets:
  imported all free_viewing rgb:
    modality: rgb
    scenes: [harbour, market, park]

# A group does its tasks in the order written. A new participant joins the least-filled group.
groups:
  all:
    free_viewing: [imported all free_viewing rgb]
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
    resamples: 499             # 0 leaves out intervals, ceilings and tests
    confidence: 0.95
    seed: 0
  pool_unlike_sessions: false  # true accepts sessions run with other durations or instructions

# A kind is itti-koch, detr, rvt, centre-bias, boxes (a file), folder (your own maps) or callable
# (given from Python). Further keys are path, source, min_confidence and, for boxes, labels.
# A model that cannot run leaves its row empty, with the remedy.
models:
  itti_koch: {kind: itti-koch}
  centre_bias: {kind: centre-bias}

# The rows of the table.
comparisons:
  Viewers vs Itti-Koch:
    a: {task: free_viewing, modality: rgb}
    b: {model: itti_koch, modality: rgb}
  Viewers vs centre bias:
    a: {task: free_viewing, modality: rgb}
    b: {model: centre_bias, modality: rgb}
