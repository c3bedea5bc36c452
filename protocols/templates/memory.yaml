# Recognition memory: ten scenes are studied, and then told apart from ten new ones.
# After any change, `gazelab check` lists every mistake with its line. See docs/trials.md.
format: 2
title: Memory for scenes

#include _lab

# Asked after consent. A kind is number, choice, yes-no or text. Never ask for a name.
questions:
  age: {text: Age in years, kind: number, min: 0, max: 120}
  glasses: {text: Wears glasses, kind: yes-no}

tasks:
  study:
    instructions: |
      You will see some pictures, each for a few seconds. Try to remember them.

      Look at the cross when it appears. Then look at the picture as you like.
    trials: trials/memory_study_{list}.csv   # {list} is a variable of the group
    cross_s: 1                     # the short way to write a cross, and then the row's scene
    duration_s: 3
  test:
    instructions: |
      You have just seen some of the next pictures. Others are new.

      Press {old_key} for an old picture, and {new_key} for a new one.
      Each stays for three seconds. Answer within that time, and keep looking at it.
    trials: trials/memory_test_{list}.csv    # a row is a trial, and each column a variable
    shuffle: true
    max_in_a_row: {status: 3}      # never four trials with the same answer
    steps:                         # "{name}" stands for a column, or a variable of the group
      - cross: {duration_s: [0.8, 1.2]}
      - show:
          scene: "{scene}"
          duration_s: 3
          end_on_response: false   # so that the pupil has the same time in every trial
          keys: {old: "{old_key}", new: "{new_key}"}
          correct: "{status}"

# A new participant joins the least-filled group. So each scene is old for half of them, and each
# key means old for half of them.
groups:
  A: {tasks: [study, test], variables: {list: 1, old_key: F, new_key: J}}
  B: {tasks: [study, test], variables: {list: 2, old_key: J, new_key: F}}
  C: {tasks: [study, test], variables: {list: 1, old_key: J, new_key: F}}
  D: {tasks: [study, test], variables: {list: 2, old_key: F, new_key: J}}

#include _analysis

# Claims to test. Each difference is the first level minus the second. See docs/effects.md.
effects:
  Old scenes are answered sooner:
    measure: rt_s
    by: status
    levels: [old, new]
    where: {correct: yes}
  Old scenes widen the pupil:
    measure: pupil_change
    by: status
    levels: [old, new]

# What `gazelab simulate` pretends is true. It has no bearing on people's data.
simulation:
  effects:
    Old scenes: {where: {status: old}, rt_s: -0.15, pupil_mm: 0.1}
