# The benchmark's floor: discrete actions, drawn uniformly.
stage: rl
learner: random
env: {id: hewer/Achievements-v0, obs: compact, actions: discrete, repeat: 4}
worlds: 16
