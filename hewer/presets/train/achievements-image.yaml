# PPO from 64x64 frames alone, with a small convolutional network.
stage: rl
learner: ppo
env: {id: hewer/Achievements-v0, obs: image, actions: discrete, repeat: 4}
worlds: 16
width: 128
batch: 256
epochs: 2
learning_rate: 0.0005
gamma: 0.985
gae_lambda: 0.98  # rewards are rare, so what followed an action says more than the value network does
entropy: 0.005
