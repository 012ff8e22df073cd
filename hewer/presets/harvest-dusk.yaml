# Harvest with hostile mobs, starting at dusk.
env:
  id: hewer/Harvest-v0
  mobs: true
  time: 12000
  obs: state
agent:
  planner: rules
  controller: scripted
