# PPO from 64x64 frames alone, with a small convolutional network.
stage: rl
learner: ppo
env: {id: hewer/Achievements-v0, obs: image, actions: discrete, repeat: 4}
