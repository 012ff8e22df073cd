# From nothing to an iron pickaxe, with hostile mobs.
env:
  id: hewer/Obtain-v0
  item: iron_pickaxe
  mobs: true
  obs: state
agent:
  planner: rules
  controller: scripted
