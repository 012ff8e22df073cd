# The shipped policy, with the shipped eyes.
stage: dagger
network: {obs: both}
rounds: 36
ticks: 36000
steps: 300
check_worlds: 0
