# An inverse dynamics model: --set "data=[runs/demos]".
stage: idm
held_out: 0.1
flow: true
width: 128
rounds: 6
steps: 900
learning_rate: 0.003
