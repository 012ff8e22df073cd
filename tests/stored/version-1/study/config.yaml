version: 1
name: study
question: ''
env:
  id: hewer/Treechop-v0
  obs: state
  logs: 1
  max_ticks: 200
agent: {}
delay: {}
noise:
clock: paused
timeout: 900.0
conditions:
  rules: {}
  random:
    agent.planner: random
sweep:
varies: planner
comparisons: []
seeds: 0:2
endpoint: success
margin: 0.1
alpha: 0.05
power: 0.8
order_seed: 0
rates:
  development_hour: 0.0
  input_tokens:
  output_tokens:
  intervention: 0.0
  cpu_hour: 0.0
  gpu_hour: 0.0
  tasks: 1000
workers: 1
ray:
videos: 0
video_size:
- 180
- 320
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
