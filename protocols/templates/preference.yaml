# Preference: a busy street and a quiet one are seen side by side, and then rated.
# After any change, `gazelab check` lists every mistake with its line. See docs/trials.md.
format: 2
title: Preference between streets

#include _lab

# Asked after consent. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number, min: 0, max: 120}
  glasses: {text: Wears glasses, kind: yes-no}

tasks:
  preference:
    instructions: |
      You will see two streets side by side. Look at them as you like.

      Then say which one you prefer, from 1 (much rather the left) to 7 (much rather the right).
    trials: trials/preference_{group}.csv    # a row is a trial, and each column a variable
    shuffle: true
    max_in_a_row: {busy_side: 3}
    steps:                         # "{name}" stands for a column
      - cross: {duration_s: [0.8, 1.2], wait_for_gaze: true}
      - show:
          duration_s: 4
          images:                  # each is an area by its name; x is from the screen's centre
            - {name: busy, scene: "{busy_scene}", x_deg: "{busy_x_deg}", width_deg: 12}
            - {name: quiet, scene: "{quiet_scene}", x_deg: "{quiet_x_deg}", width_deg: 12}
      - rating:
          question: Which street do you prefer?
          min: 1
          max: 7
          labels: [the left, neither, the right]

# A new participant joins the least-filled group. B's table has each pair the other way round.
groups:
  A: [preference]
  B: [preference]

#include _analysis

# Claims to test. Each difference is the first level minus the second. See docs/effects.md.
effects:
  Busy streets are looked at for longer:
    measure: dwell_s
    by: area
    levels: [busy, quiet]
  Quiet streets are preferred:     # the rating is higher when the quiet one is on the right
    measure: response
    by: busy_side
    levels: [left, right]

# What `gazelab simulate` pretends is true. It has no bearing on people's data.
simulation:
  effects:
    Busy streets draw the gaze: {where: {task: preference}, looks: 0.3, area: busy}
    The quiet one is on the right: {where: {busy_side: left}, rating: 1.5}
