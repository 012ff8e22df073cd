# Tasks and programs made by rule, with no language model: the ceiling of the machinery.
mind: rules
iterations: 160
