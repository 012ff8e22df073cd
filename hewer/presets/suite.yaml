# The benchmark suite, with the rule planner. For the reference planner: --set agent.planner=solver.
suite: true
seeds: "0:5"
