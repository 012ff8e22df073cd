# Sets the policy that examples/ppo.py trains against the scripted controller: hewer compare examples/chop_study.yaml
question: How many logs does a few minutes of PPO chop, beside the scripted controller?
env: {id: hewer/Treechop-v0, max_ticks: 600}
agent: {planner: rules}
conditions:
  scripted: {env.obs: visible, agent.controller: scripted}
  ppo: {env.obs: pixels, agent.controller: {kind: sb3, model: chop.zip}}
varies: controller
seeds: "0:20"
endpoint: reward
videos: 0
