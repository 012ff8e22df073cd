# An inverse dynamics model: --set "data=[runs/demos]".
stage: idm
held_out: 0.1
rounds: 16
steps: 250
