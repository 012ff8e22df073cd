# Fine-tunes a cloned policy. For plain PPO: --set start_from=null --set env.obs=state.
stage: ppo
start_from: shipped
env:
  id: hewer/Treechop-v0
  obs: pixels
rounds: 10
check_worlds: 4
check_ticks: 300
