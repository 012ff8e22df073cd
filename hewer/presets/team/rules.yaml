# Five bots that decide by rule, with no language model. 24,000 ticks are a day.
brain: rules
ticks: 72000
