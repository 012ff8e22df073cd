question: What do x-ray knowledge, learned control and perception each cost?
env: {id: hewer/Harvest-v0}
agent: {planner: rules}
conditions:
  scripted on state: {env.obs: state, agent.controller: scripted}
  scripted on visible: {env.obs: visible, agent.controller: scripted}
  learned on visible: {env.obs: visible, agent.controller: visual}
  learned on pixels: {env.obs: pixels, agent.controller: visual}
comparisons:
  - {baseline: scripted on state, candidate: scripted on visible, varies: observations}
  - {baseline: scripted on visible, candidate: learned on visible, varies: controller}
  - {baseline: learned on visible, candidate: learned on pixels, varies: observations}
seeds: "0:50"
endpoint: success
margin: 0.15
videos: 2
