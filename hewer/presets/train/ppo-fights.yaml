# Fine-tunes a policy on fights and journeys, where its teacher is weak.
stage: ppo
start_from: shipped
env: {id: hewer/Sandbox-v0, obs: pixels}
drills: {fight: 4, ambush: 1, travel: 1, tread: 1}
rehearsed: 0.15
rounds: 16
updates: 8
ticks: 128
worlds: 32
batch: 1024
learning_rate: 0.0002
kl: 0.03
gamma: 0.96
check_worlds: 0
