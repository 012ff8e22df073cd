question: With the same primitives and time limit, what is lost by playing blind batches?
env: {id: hewer/Harvest-v0, obs: state, logs: 16, protect_radius: 48, max_ticks: 6000}
# The brake looks at every tick, which would be feedback.
agent: {planner: rules, controller: scripted, safety: {brake: false}}
conditions:
  feedback:
  batches of 1 s: {agent.controller: {kind: open_loop, controller: scripted, seconds: 1}}
  batches of 5 s: {agent.controller: {kind: open_loop, controller: scripted, seconds: 5}}
  batches of 20 s: {agent.controller: {kind: open_loop, controller: scripted, seconds: 20}}
varies: rate
seeds: "0:50"
endpoint: success
margin: 0.15
