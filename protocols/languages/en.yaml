participant:
  title: Eye-tracking study
  consent: This study records where you look on the screen. You may stop at any time.
  agree: I agree to take part
  decline: I do not
  agree_key: "y"
  decline_key: "n"
  page_number: "{title} ({number}/{total})"
  next_page: Next page
  back: Back
  go_on: Go on
  confirm: Confirm
  space_cap: Space
  enter_cap: Enter
  backspace_cap: Backspace
  escape_cap: Esc
  ctrl_cap: Ctrl
  wait: One moment, please
  recording_gaze: Recording gaze
  recording_simulated: Recording simulated gaze
  recording_mouse: Recording the mouse
  guide_title: Sit comfortably
  guide: Bring both eyes into the ring, then keep still.
  guide_start: Start, then follow the dot with your eyes
  no_eyes: No eyes seen
  one_eye: Only one eye seen
  move_closer: Move closer
  move_back: Move back
  move_left: Move left
  move_right: Move right
  sit_higher: Sit higher
  sit_lower: Sit lower
  well_placed: Well placed
  distance: "{now_cm} cm away; aim for {wanted_cm} cm"
  instructions_title: Instructions
  instructions: Please look at the pictures.
  begin: Begin
  practice_title: Practice
  practice: The next few trials are for practice. They do not count.
  practice_over_title: End of the practice
  practice_over: From now on the trials count.
  break_title: Time for a break
  break: You have done {done} of {total} trials. Rest your eyes, and go on when you are ready.
  correct: Correct
  wrong: Wrong
  too_slow: Too slow
  rating_hint: Press a number or click on it
  click_hint: Click on a number
  line_hint: Click on the line
  typing_hint: Type your answer
  closing_title: Nearly done
  closing: Please follow the dot with your eyes once more.
  debrief_title: The end
  debrief: That was all. Thank you.
  close: Close
operator:
  stop: Stop
  stop_title: Stop now?
  stop_kept: All that was recorded is kept, and the session can be resumed later.
  stop_unrecorded: Nothing is being recorded.
  stop_unsaved: The windows close, and the terminal waits until there is room on the disk.
  recalibrate: Recalibrate
  recalibrate_and_go_on: Recalibrate and go on
  recalibrate_next: Recalibrate next
  cancel_recalibration: Cancel recalibration
  try_again: Try again
  entry: "{label}:  {typed}"
  count_title: How many?
  count_prompt: The count for image {number}.
  count: Count
  no_answer: No answer
  drift_title: The gaze has drifted
  drift: >-
    At the last {crosses} crosses it was more than {limit_deg}° off, and at the last one
    {drift_deg}°. Either the participant moved, or they do not look at the cross.
  gaze_wait_title: The gaze has not arrived
  gaze_wait: >-
    It has not rested in the right place for {timeout_s} s. Either the participant looks
    elsewhere, or the calibration is off.
  tracker_title: The tracker is not working
  tracker: |-
    {detail}

    All that was recorded is kept. Check the cable, then connect again. The session goes on after a new calibration.
  connect_again: Connect again
  silence_title: The tracker sends no samples
  silence: |-
    Perhaps it sees no eyes.
    The session goes on once the participant faces the screen.
  reconnect: Reconnect the tracker
  rate_title: The tracker runs at {rate_hz} Hz
  rate: >-
    It will not go back to the protocol's {wanted_hz} Hz. If you go on, the recording says at which
    rate it was made.
  disk_title: The recording cannot be saved
  disk: |-
    {detail}.

    Nothing is lost so far. Free some space, then go on. To reach the desktop, stop: the terminal then waits until there is room.
  review_good: "Calibration: good"
  review_poor: "Calibration: past the limits"
  review_failed: "Calibration: failed"
  attempt: Attempt {number} of {total}, {eyes}
  both_eyes: both eyes
  left_only: left eye only
  right_only: right eye only
  left_eye: left eye
  right_eye: right eye
  left: left
  right: right
  within_limits: every mean is within the protocol's limits
  not_computed: the tracker could not compute a calibration
  cut_short: the validation was cut short
  unchanged: the tracker still holds its earlier calibration
  no_data: no data at calibration point {points}
  eye_not_seen: "{eye} not seen at validation point {points}"
  eye_off: "{eye} {off} off at validation point {point}"
  eye_past_limit: "{eye} {measure} {value}"
  validation_mark: V{number}
  validation_point: Validation point, {limit_deg}° around it
  calibration_point: Calibration point
  accuracy_deg: accuracy
  rms_s2s_deg: RMS-S2S
  std_deg: STD
  loss_percent: loss
  mean: Mean
  limit: Limit
  accept: Accept
  accept_with_reason: Accept with a reason
  reason: Reason
  redo_all: Redo all
  redo_points: Redo points
  points_to_redo: Points to redo (1 to {total}, with spaces)
  validate_again: Validate again
  choose_eyes: Choose eyes
  return_to_attempt: Return to this attempt
  browse_attempts: Browse attempts
