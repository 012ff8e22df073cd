# The adapter of the model-mediated controller, which chops trees from state.
stage: lora
lessons: 120
lesson_kind: bursts
examples: 720
rank: 4
batch: 8
