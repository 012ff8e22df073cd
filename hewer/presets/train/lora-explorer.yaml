# The adapter of the lifelong learner: proposing, splitting, writing and judging.
stage: lora
lessons: 40
lesson_kind: explorer
examples: 2000
batch: 8
