version: 1
stage: idm
data:
- run
held_out: 0.5
width: 8
rounds: 1
steps: 2
batch: 8
learning_rate: 0.002
seed: 0
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
