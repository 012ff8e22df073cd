# The scripted reference: the rule planner and the scripted controller. Nothing is learned.
stage: rl
learner: rules
env: {id: hewer/Achievements-v0, obs: state}
