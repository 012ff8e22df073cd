# The shipped policy that plays from pixels.
stage: dagger
drills: {chop: 7, travel: 3, workshop: 2.5, dig: 3, fight: 2.5, spare: 11}
rounds: 36
steps: 250
check_worlds: 4
check_ticks: 300
