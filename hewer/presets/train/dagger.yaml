# The shipped policy. Its twin: --set network.obs=visible.
stage: dagger
rounds: 60
steps: 250
