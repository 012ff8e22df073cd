# The four parts of this folder in one study. From here: hewer compare my_study.yaml
question: Does a controller that walks by the HUD alone get home as often as the scripted one?
env:
  id: my_task:FetchLogs
  start: {inventory: {stone_axe: 1, torch: 2}}
agent:
  planner: my_planner:Forager
  options: [my_option:LightUp]
conditions:
  scripted: {agent.controller: scripted}
  walker: {agent.controller: {kind: mixed, go_to: "my_controller:Walker", default: scripted}}
varies: controller
seeds: "0:20"
