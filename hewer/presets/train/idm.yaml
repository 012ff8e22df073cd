# An inverse dynamics model: --set "data=[runs/demos]".
stage: idm
rounds: 8
steps: 250
