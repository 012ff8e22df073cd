# From nothing to a diamond, with hostile mobs.
env:
  id: hewer/ObtainDiamond-v0
  obs: state
agent:
  planner: rules
  controller: scripted
