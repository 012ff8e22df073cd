# The shipped policy's core first learns from ids and depth, which are quicker to play from than colours.
stage: dagger
network: {obs: visible}
rounds: 40
steps: 110
check_worlds: 0
