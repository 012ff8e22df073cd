# Live through three days and nights.
env:
  id: hewer/Survive-v0
  obs: state
agent:
  planner: rules
  controller: scripted
