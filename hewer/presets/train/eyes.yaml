# The eyes of the shipped policy.
stage: eyes
rounds: 76
