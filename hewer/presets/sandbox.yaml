# No goal: the random planner wanders for five minutes.
env:
  id: hewer/Sandbox-v0
  max_ticks: 6000
  obs: state
agent:
  planner: random
  controller: scripted
