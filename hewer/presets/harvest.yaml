# Cut 32 logs more than 128 blocks from home, and bring them back.
env:
  id: hewer/Harvest-v0
  obs: state
agent:
  planner: rules
  controller: scripted
