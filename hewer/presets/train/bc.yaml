# Cloning: --set "data=[runs/demos]". Add --set labels=runs/idm to clone from inferred actions.
stage: bc
rounds: 6
steps: 250
check_worlds: 4
check_ticks: 300
