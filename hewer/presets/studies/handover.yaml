question: How slow may a competent decision maker be before it should hand over the controls? No model is involved.
env:
  id: hewer/Treechop-v0
  obs: state
  logs: 16
  mobs: true
  max_ticks: 3600
  start: {inventory: {iron_axe: 1, stone_sword: 1}}
agent:
  planner: rules
  controller: {kind: slowed, controller: scripted}
  safety: {brake: false}  # it looks at every tick, which would be feedback
conditions:
  day: {env.time: 1000}
  night: {env.time: 15000}
  noisy day: {env.time: 1000, noise: true}
  noisy night: {env.time: 15000, noise: true}
sweep: {key: agent.controller.seconds, values: [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 20], unit: s}
varies: rate
seeds: "0:50"
endpoint: success
margin: 0.2
