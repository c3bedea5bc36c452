# Everything from here down may change after recording. Run `gazelab analyze` again.
analysis:
  fixations: adaptive          # or tobii-ivt, as in Tobii Pro Lab, or idt; see docs/fixations.md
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
  areas:                       # of interest, which are marked in stimuli/scenes.yaml
    leave_out: []              # tags whose areas are not measured
    model:                     # one of the models below, whose boxes serve as areas
    model_tag:                 # the tag whose areas they replace
    margin_deg: 0.5            # added around each area, for the tracker's error
  statistics:
    resamples: 499             # 0 leaves out intervals, ceilings and tests
    confidence: 0.95
    seed: 0
  pool_unlike_sessions: false  # true accepts sessions run with other durations or instructions
