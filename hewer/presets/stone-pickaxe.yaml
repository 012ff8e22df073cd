# From nothing to a stone pickaxe, without hostile mobs.
env:
  id: hewer/Obtain-v0
  item: stone_pickaxe
  obs: state
agent:
  planner: rules
  controller: scripted
