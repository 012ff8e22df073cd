version: 1
stage: lora
runs:
- run
lessons: 0
lesson_kind: exact
workers: 2
model: HuggingFaceTB/SmolLM2-135M-Instruct
start_from:
examples: 2
epochs: 1
batch: 2
rank: 1
learning_rate: 0.002
seed: 0
bfloat16: false
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
