# A goal in plain words, for the embedded language model: hewer run --goal "make 4 torches".
env:
  id: hewer/Goal-v0
  goal: Make a stone pickaxe, then come home.
  obs: state
agent:
  planner: llm
  controller: scripted
