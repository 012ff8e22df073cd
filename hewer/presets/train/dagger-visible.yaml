# The shipped twin, which sees ids and depth. It has had a fifth of the training of the policy that sees pixels.
stage: dagger
network: {obs: visible}
rounds: 6
steps: 250
check_worlds: 4
check_ticks: 300
