# The second part of the shipped adapter: round counts, and ways out of odd inventories.
stage: lora
start_from: runs/lora
lessons: 420
lesson_kind: generous
examples: 1800
learning_rate: 0.0015
