# MineRL's Treechop: 64 logs, with an iron axe.
env:
  id: hewer/Treechop-v0
  obs: state
agent:
  planner: rules
  controller: scripted
