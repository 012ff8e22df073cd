# What `make demo` runs. The slice, its size and the margin were fixed from a pilot on training seeds: see docs/results.md.
question: Does the learned controller keep up with the scripted one, and does a small language model keep up with the solver?
suite: {levels: [1, 2]}
seeds: "0:3"
env: {obs: visible}
agent: {planner: solver, controller: scripted}
conditions:
  scripted:
  learned: {agent.controller: visual}
  learned from pixels: {agent.controller: visual, env.obs: pixels}
  language model: {agent.planner: {kind: llm, budget: {calls: 4}}}
comparisons:
  - {baseline: scripted, candidate: learned, varies: controller}
  - {baseline: learned, candidate: learned from pixels, varies: observations}
  - {baseline: scripted, candidate: language model, varies: [planner, assists]}
margin: 0.15
videos: 1
