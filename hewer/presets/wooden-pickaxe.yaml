# From nothing to a wooden pickaxe, without hostile mobs.
env:
  id: hewer/Obtain-v0
  item: wooden_pickaxe
  obs: state
agent:
  planner: rules
  controller: scripted
