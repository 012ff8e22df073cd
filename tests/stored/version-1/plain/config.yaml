version: 1
stage: ppo
env:
  id: hewer/Treechop-v0
  obs: state
  actions: flat
  size:
  - 64
  - 64
  mobs:
start_from:
kl: 0.2
kl_fading: 0.98
rounds: 1
ticks: 4
updates: 2
worlds: 2
batch: 8
epochs: 2
learning_rate: 0.0001
gamma: 0.99
check_worlds: 0
check_ticks: 300
seed: 0
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
