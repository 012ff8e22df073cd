version: 1
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
name: rules
env:
  id: hewer/Survive-v0
  obs: state
  actions: flat
  size:
  - 64
  - 64
  mobs:
seed: 0
iterations: 2
mind: rules
controller: scripted
safety:
upkeep: true
skills:
tasks: []
rounds: 4
library: true
curriculum: true
critic: true
limits:
  ticks: 24000
  seconds: 3
  memory: 33554432
  depth: 40
  calls: 5000
replays: true
