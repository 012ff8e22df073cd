# A core for the visual policy, which practises on colours, through the shipped eyes, and on ids and depth.
stage: dagger
network: {obs: both}
drills: {chop: 8, spare: 3, travel: 2, tread: 5, cacti: 4, workshop: 6, mine: 8, dig: 4, fight: 9, ambush: 6, hunt: 5, aim: 5, build: 5, farm: 2,
  cross: 3, suite: 16}
rounds: 56
ticks: 30000
steps: 240
check_worlds: 0
