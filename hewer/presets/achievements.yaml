# One life, with as many of the 31 achievements as can be had.
env:
  id: hewer/Achievements-v0
  obs: state
agent:
  planner: rules
  controller: scripted
