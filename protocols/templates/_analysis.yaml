# Everything from here down may change after recording. Run `gazelab analyze` again.
analysis:
  fixations:                   # see docs/fixations.md
    method: adaptive           # or tobii-ivt, as in Tobii Pro Lab, or idt
    start: settled             # or landing, which takes in the wobble after a saccade
    min_saccade_deg: 0         # two fixations become one if a smaller saccade parts them
  sigma_deg: 1.0               # of the Gaussian drawn around each fixation
  map_window_s: 1.0            # a clip has a map for each window of this length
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
  areas:                       # of interest, which are marked in stimuli/scenes.yaml
    leave_out: []              # tags whose areas are not measured
    model:                     # one of the models below, whose boxes serve as areas
    model_tag:                 # the tag whose areas they replace
    margin_deg: 0.5            # added around each area, for the tracker's error
  pupil:                       # see docs/pupil.md
    baseline_s: 0.25           # before the onset
    window_s:                  # from the onset, like [0.5, 2]; if empty, the whole presentation
    margin_s: 0.05             # dropped on each side of a blink
    max_gap_s: 0.75            # the longest gap that is bridged
    max_bridged_percent: 40    # with more of the window bridged or lost, there is no value
    smooth_hz: 4               # if empty, the trace is not smoothed
  time_course:                 # of effects on an area or on the pupil; see docs/time-course.md
    align: onset               # or response: what time zero is
    bin_s: 0.05
    window_s:                  # around time zero; if empty, the time for which the image was shown
    permutations: 1999         # 0 leaves out the cluster test
  statistics:
    resamples: 499             # 0 leaves out intervals, ceilings and tests
    confidence: 0.95
    seed: 0
  pool_unlike_sessions: false  # true accepts sessions run with other durations or instructions
