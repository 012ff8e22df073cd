# Demonstrations for `hewer record`: the teacher that acts on one frame at a time chops trees.
env:
  id: hewer/Treechop-v0
  max_ticks: 1000
  obs: visible
agent:
  planner: rules
  controller: reactive
