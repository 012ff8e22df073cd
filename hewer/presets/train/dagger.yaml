# A core for the visual policy, which practises on colours, through the shipped eyes, and on ids and depth.
stage: dagger
network: {obs: both}
drills: {chop: 6, spare: 3, travel: 3, workshop: 8, mine: 10, dig: 3, fight: 5, ambush: 2, hunt: 5, aim: 6, build: 6, farm: 2, cross: 4, suite: 16}
rounds: 56
ticks: 30000
steps: 240
check_worlds: 0
