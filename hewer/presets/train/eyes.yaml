# The eyes of the shipped policy.
stage: eyes
rounds: 175
steps: 400
batch: 64
