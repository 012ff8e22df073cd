# The adapter of the lifelong learner: proposing, splitting, writing and judging.
stage: lora
lessons: 40
lesson_kind: explorer
examples: 2000
batch: 8
bfloat16: true  # set this false on a processor without AVX-512 BF16 or AMX
