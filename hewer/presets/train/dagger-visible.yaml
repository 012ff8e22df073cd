# The shipped twin, which sees ids and depth. All else is as in the dagger preset.
stage: dagger
network: {obs: visible}
rounds: 30
steps: 250
check_worlds: 4
check_ticks: 300
