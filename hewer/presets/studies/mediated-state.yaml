question: From the same state, should the model press the keys itself or leave them to a local controller?
env: {id: hewer/Treechop-v0, obs: state, logs: 4, max_ticks: 1200}
agent: {planner: rules}
clock: charged
conditions:
  model-mediated: {agent.controller: mediated}
  local feedback: {agent.controller: scripted}
varies: controller
seeds: "0:50"
endpoint: success
margin: 0.15
