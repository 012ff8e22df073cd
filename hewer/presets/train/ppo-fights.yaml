# Fine-tunes a policy on fights, where its teacher is weak. It costs some skill at other work.
stage: ppo
start_from: shipped
env: {id: hewer/Sandbox-v0, obs: pixels}
drills: {fight: 4, ambush: 1}
rounds: 10
updates: 5
ticks: 192
worlds: 32
batch: 1024
learning_rate: 0.00015
kl: 0.02
gamma: 0.98
check_worlds: 0
