version: 1
stage: dagger
network:
  obs: pixels
  size: 16
  channels: 4
  width: 8
  depth: 1
  window: 4
  hud: true
start_from:
rounds: 1
steps: 2
batch: 8
learning_rate: 0.0015
check_worlds: 0
check_ticks: 300
seed: 0
ticks: 200
worlds: 2
drills:
  chop: 1.0
teacher_share: 1.0
teacher_fading: 0.7
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
