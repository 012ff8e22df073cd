# The first part of the shipped adapter. To learn from your own runs too: --set "runs=[runs/a, runs/b]".
stage: lora
lessons: 1500
examples: 6000
