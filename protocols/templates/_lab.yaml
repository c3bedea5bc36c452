# Measure your own screen and seat: every angle in the results depends on these five numbers.
screen:
  width_px: 1920
  height_px: 1080
  width_mm: 528            # the picture, without the bezel
  height_mm: 297
  distance_mm: 700         # from the eyes to the screen
  number: 0                # the participant's screen; `gazelab check` shows each one's number
  operator_number:         # a second screen for the operator's view; empty for none
  background_grey: 128     # 0 is black, 255 white
  enlarge_images: true     # false shows small images pixel for pixel; large ones always shrink

tracker:
  serial:                  # needed only when several Tobii trackers are in reach
  rate_hz: 60              # the Tobii Pro Nano's only rate; for other models, see docs/trackers.md

calibration:
  points: 5                # 5, 9, or a list of [x, y] from [0, 0] top-left to [1, 1] bottom-right
  validation_points: 4     # other places, on which the calibration is judged
  max_accuracy_deg: 1.0    # a result past any of these limits needs the operator's reason
  max_rms_s2s_deg: 0.5
  max_std_deg: 0.5
  max_loss_percent: 20
  max_drift_deg: 1.5       # at a fixation cross, past which the operator is told

language: en               # or fr or de, for all but your own texts; see docs/languages.md

# Replace this with the text that your ethics board approved.
consent: |
  This study records where you look on the screen. No video of you is stored,
  and the recording is kept under a code, not under your name.

  You may stop at any time, and you may ask for your data to be deleted.
