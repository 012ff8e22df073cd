# The last part of the shipped adapter: many items, and the decisions that depend on the goal's words.
stage: lora
start_from: runs/lora-generous
lessons: 400
lesson_kind: varied
examples: 1100
learning_rate: 0.0015
