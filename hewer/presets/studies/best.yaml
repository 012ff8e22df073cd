# Not matched, on purpose: the world waits for the model, and its camera turns any angle in one tick.
question: How does the best model-mediated system compare with the best local one?
env: {id: hewer/Treechop-v0, obs: state, logs: 4, max_ticks: 1200}
agent: {planner: rules}
conditions:
  best model-mediated: {agent.controller: mediated, clock: paused, env.actions: minerl}
  best local: {agent.controller: scripted, clock: charged}
varies: controller
seeds: "0:50"
endpoint: task_seconds
margin: 0.15
