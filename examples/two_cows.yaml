# A task is a file. Run it with: gym.make("hewer/Task-v0", task="examples/two_cows.yaml")
goal: Kill two cows, then come home. Break no leaves, and spare the calf in the pen.
max_ticks: 6000
start:
  biome: plains
  inventory: {iron_sword: 1}
  blocks:
    - {from: [~-6, ~-1, ~-6], to: [~6, ~-1, ~6], block: grass_block}
    - {from: [~-6, ~, ~-6], to: [~6, ~3, ~6], block: air}
    - {from: [~3, ~, ~-1], to: [~5, ~, ~1], block: oak_fence}
    - {pos: [~4, ~, ~], block: air}
  entities:
    - {type: cow, pos: [~4, ~, ~], name: calf}
    - {type: cow, pos: [~-4, ~, ~3]}
    - {type: cow, pos: [~-3, ~, ~-4]}
success:
  in_order:
    - killed: {mob: cow, n: 2}
    - at: {pos: home, within: 2}
never:
  - mined: {block: leaves}
  - died: {name: calf}
rewards: {success: 1, progress: 1}
