# A planner learned by MaskablePPO, for the scripted controller. Every tick of an option counts against the budget.
stage: rl
learner: options
env: {id: hewer/Achievements-v0, obs: state}
steps: 128
batch: 64
epochs: 6
learning_rate: 0.002
gamma: 0.95
gae_lambda: 0.8
options:
  - {option: collect, item: dirt}
  - {option: collect, item: sapling}
  - {option: collect, item: log, n: 3}
  - {option: collect, item: cobblestone, n: 6}
  - {option: collect, item: coal}
  - {option: collect, item: iron_ore, n: 3}
  - {option: collect, item: diamond}
  - {option: collect, item: beef}
  - {option: craft, item: planks, n: 4}
  - {option: craft, item: stick}
  - {option: craft, item: crafting_table}
  - {option: craft, item: wooden_pickaxe}
  - {option: craft, item: wooden_sword}
  - {option: craft, item: stone_pickaxe}
  - {option: craft, item: stone_sword}
  - {option: craft, item: furnace}
  - {option: craft, item: torch}
  - {option: craft, item: iron_pickaxe}
  - {option: craft, item: iron_sword}
  - {option: place, item: dirt}
  - {option: place, item: crafting_table}
  - {option: place, item: furnace}
  - {option: place, item: torch}
  - {option: smelt, item: iron_ore}
  - {option: smelt, item: beef}
  - {option: attack, target: zombie}
  - {option: attack, target: skeleton}
  - {option: attack, target: spider}
  - {option: shelter, ticks: 200}
  - eat
  - explore
