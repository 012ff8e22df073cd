# The team's adapter: the planner's, tuned further on the decisions of rule brains. `make adapter` makes these runs.
stage: lora
runs:
  - runs/team-lessons/0
  - runs/team-lessons/1
  - runs/team-lessons/2
  - runs/team-lessons/3
  - runs/team-lessons/4
  - runs/team-lessons/5
  - runs/team-lessons/6
  - runs/team-lessons/7
start_from: shipped
examples: 1200
batch: 6
learning_rate: 0.0015
