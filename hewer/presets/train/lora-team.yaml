# The team's adapter: made-up situations, answered by the rule brain. It goes on from the team's adapter as it stands,
# and card.json records each earlier step.
stage: lora
lessons: 3400
lesson_kind: team
start_from: team
examples: 3200
batch: 8
learning_rate: 0.0015
