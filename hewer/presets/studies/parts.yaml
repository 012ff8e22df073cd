question: Which part costs an agent most, its planner, its controller or what it sees?
suite: {levels: [1, 2]}
seeds: "0:3"
cross:
  planner: {solver: solver, llm: {kind: llm, budget: {calls: 8}}}
  controller: [scripted, visual]
  observations: [state, visible, pixels]
  exclude: [{controller: scripted, observations: pixels}, {controller: visual, observations: state}]
margin: 0.15
videos: 0
