# Fine-tunes a policy on journeys, where its teacher is slow.
stage: ppo
start_from: shipped
env: {id: hewer/Sandbox-v0, obs: pixels}
drills: {travel: 2, tread: 2, cacti: 1}
rehearsed: 0.45
rounds: 12
updates: 8
ticks: 128
worlds: 16
actors: 2
batch: 1024
learning_rate: 0.0004
kl: 0.03
gamma: 0.96
check_worlds: 0
