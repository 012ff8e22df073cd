# PPO from the compact state, with a network of two small layers.
stage: rl
learner: ppo
env: {id: hewer/Achievements-v0, obs: compact, actions: discrete, repeat: 4}
