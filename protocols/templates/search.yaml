# Visual search: a word names a target, and the participant says whether the scene has one.
# After any change, `gazelab check` lists every mistake with its line. See docs/trials.md.
format: 2
title: Visual search

#include _lab

# Asked after consent. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number, min: 0, max: 120}
  glasses: {text: Wears glasses, kind: yes-no}

tasks:
  search:
    instructions: |
      A word tells you what to look for. Then a street appears.

      Press {present_key} if it is there, and {absent_key} if it is not.
      Be as quick as you can without making mistakes.
    trials: trials/search.csv      # a row is a trial, and each column a variable
    shuffle: true
    max_in_a_row: {presence: 3}    # never four trials with the same answer
    steps:                         # "{name}" stands for a column, or a variable of the group
      - text: {text: "{target}?", duration_s: 1}
      - cross: {duration_s: [0.5, 1.0], wait_for_gaze: true}
      - show:
          scene: "{scene}"
          duration_s: 10           # at most: a key ends it
          keys: {present: "{present_key}", absent: "{absent_key}"}
          correct: "{presence}"
      - feedback: {duration_s: 0.5}

# A new participant joins the least-filled group, so that the keys are counterbalanced.
groups:
  A: {tasks: [search], variables: {present_key: F, absent_key: J}}
  B: {tasks: [search], variables: {present_key: J, absent_key: F}}

#include _analysis

# Claims to test. Each difference is the first level minus the second. See docs/effects.md.
effects:
  An absent target takes longer:
    measure: rt_s
    by: presence
    levels: [absent, present]
    where: {correct: yes}

# What `gazelab simulate` pretends is true. It has no bearing on people's data.
simulation:
  effects:
    Absent targets: {where: {presence: absent}, rt_s: 0.4}
