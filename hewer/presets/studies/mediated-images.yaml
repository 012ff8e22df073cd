question: From the same frames, should a vision model press the keys itself or leave them to a local policy?
env: {id: hewer/Treechop-v0, obs: pixels, logs: 4, max_ticks: 1200}
agent: {planner: rules}
clock: charged
conditions:
  model-mediated: {agent.controller: mediated}
  local feedback: {agent.controller: visual}
varies: controller
seeds: "0:50"
endpoint: success
margin: 0.15
