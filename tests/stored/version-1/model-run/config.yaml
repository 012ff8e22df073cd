version: 1
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
name: treechop
env:
  id: hewer/Treechop-v0
  obs: state
  actions: flat
  size:
  - 64
  - 64
  mobs:
  logs: 1
  max_ticks: 200
delay:
  observation: 0
  action: 0
noise:
agent:
  planner:
    kind: llm
    model: fake
    base_url: http://127.0.0.1:38561/v1
    cache: cache
  controller: scripted
  safety:
clock: paused
seeds: 0:1
timeout: 900.0
workers: 1
ray:
replays: false
videos: 0
video:
  size:
  - 360
  - 640
  speed:
  seconds: 30.0
