# Follow the compass to a point 64 blocks away.
env:
  id: hewer/Navigate-v0
  obs: state
agent:
  planner: rules
  controller: scripted
