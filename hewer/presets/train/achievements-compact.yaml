# PPO from the compact state, with a network of two small layers.
stage: rl
learner: ppo
env: {id: hewer/Achievements-v0, obs: compact, actions: discrete, repeat: 4}
worlds: 16
epochs: 3
learning_rate: 0.002
gamma: 0.985
gae_lambda: 0.98  # rewards are rare, so what followed an action says more than the value network does
entropy: 0.005
