# The shipped policy that plays from pixels.
stage: dagger
rounds: 30
steps: 250
check_worlds: 4
check_ticks: 300
