# The planner's adapter: it goes on from the menu's, and learns to make calls.
stage: lora_play
start_from: menu
lessons: 1200
kept_back: 40
batch: 3
learning_rate: 0.0015
frozen_layers: 10
