# Cloning: --set "data=[runs/demos]". Add --set labels=runs/idm to clone from inferred actions.
stage: bc
rounds: 8
steps: 250
