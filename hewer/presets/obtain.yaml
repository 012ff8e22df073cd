# Any item: --set env.item=bucket --set env.count=1.
env:
  id: hewer/Obtain-v0
  item: crafting_table
  count: 1
  obs: state
agent:
  planner: rules
  controller: scripted
