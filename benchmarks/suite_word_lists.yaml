# For seed 0 of each task at levels 3 and 4, the options that a language model chose from the goal's words alone.
# It knew how each family is generated, but had not seen the instance.
# Each list was written once, and was not revised after playing.
aim/3:
  seed: 0
  goal: '0972ca71cc2f'
  options:
    - {option: go_to, x: 12, y: null, z: 0, within: 3, spare: all}
    - {option: use, item: shears, target: sheep}
    - {option: use, target: chest}
    - {option: collect, item: white_wool, n: 1}
aim/4:
  seed: 0
  goal: '60d57aa63d82'
  options:
    - {option: use, target: chest}
    - {option: use, item: shears, target: sheep}
    - {option: attack, target: cow}
    - {option: place, item: torch}
    - {option: collect, item: melon_slice, n: 1}
tech/3:
  seed: 0
  goal: '367234bd4d7c'
  options:
    - {option: withdraw, item: iron_pickaxe, n: 64}
    - {option: withdraw, item: stone_pickaxe, n: 64}
    - {option: withdraw, item: iron_ingot, n: 64}
    - {option: withdraw, item: iron_block, n: 64}
    - {option: withdraw, item: iron_nugget, n: 64}
    - {option: withdraw, item: iron_ore, n: 64}
    - {option: withdraw, item: log, n: 64}
    - {option: withdraw, item: planks, n: 64}
    - {option: withdraw, item: stick, n: 64}
    - {option: withdraw, item: coal, n: 64}
    - {option: withdraw, item: cobblestone, n: 64}
    - {option: collect, item: redstone, n: 1}
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: craft, item: stick, n: 4}
    - {option: craft, item: crafting_table, n: 1}
    - {option: craft, item: iron_ingot, n: 3}
    - {option: craft, item: iron_pickaxe, n: 1}
    - {option: craft, item: wooden_pickaxe, n: 1}
    - {option: collect, item: cobblestone, n: 3}
    - {option: craft, item: stone_pickaxe, n: 1}
    - {option: collect, item: iron_ore, n: 3}
    - {option: collect, item: cobblestone, n: 8}
    - {option: craft, item: furnace, n: 1}
    - {option: smelt, item: iron_ore, n: 3}
    - {option: craft, item: iron_pickaxe, n: 1}
    - {option: collect, item: redstone, n: 1}
tech/4:
  seed: 0
  goal: '696df7a7399f'
  options:
    - {option: withdraw, item: planks, n: 64}
    - {option: withdraw, item: cobblestone, n: 64}
    - {option: withdraw, item: diamond, n: 64}
    - {option: withdraw, item: coal, n: 64}
    - {option: collect, item: log, n: 2}
    - {option: craft, item: planks, n: 8}
    - {option: craft, item: crafting_table, n: 1}
    - {option: craft, item: stick, n: 8}
    - {option: craft, item: wooden_pickaxe, n: 1}
    - {option: collect, item: cobblestone, n: 3}
    - {option: craft, item: stone_pickaxe, n: 1}
    - {option: collect, item: iron_ore, n: 6}
    - {option: smelt, item: iron_ore, n: 6}
    - {option: craft, item: iron_pickaxe, n: 1}
    - {option: craft, item: bucket, n: 1}
    - {option: collect, item: diamond, n: 3}
    - {option: craft, item: diamond_pickaxe, n: 1}
    - {option: collect, item: obsidian, n: 1}
craft/3:
  seed: 0
  goal: '156c8db85bb6'
  options:
    - {option: craft, item: planks, n: 4}
    - {option: craft, item: stick, n: 4}
    - {option: craft, item: cobblestone_slab, n: 12}
    - {option: craft, item: torch, n: 8}
    - {option: craft, item: planks, n: 4}
    - {option: craft, item: stick, n: 4}
    - {option: craft, item: iron_ingot, n: 2}
    - {option: smelt, item: iron_ore, n: 2}
    - {option: craft, item: iron_hoe, n: 1}
    - {option: craft, item: iron_shovel, n: 2}
    - {option: craft, item: stone_shovel, n: 3}
    - {option: craft, item: stone_hoe, n: 2}
    - {option: craft, item: iron_axe, n: 1}
craft/4:
  seed: 0
  goal: '76952c29d594'
  options:
    - {option: withdraw, item: log, n: 64}
    - {option: withdraw, item: planks, n: 64}
    - {option: withdraw, item: coal, n: 64}
    - {option: withdraw, item: iron_ingot, n: 64}
    - {option: withdraw, item: iron_nugget, n: 64}
    - {option: withdraw, item: cobblestone, n: 64}
    - {option: collect, item: iron_ore, n: 2}
    - {option: collect, item: cobblestone, n: 2}
    - {option: craft, item: planks, n: 8}
    - {option: craft, item: stick, n: 4}
    - {option: craft, item: torch, n: 8}
    - {option: smelt, item: iron_ore, n: 2}
    - {option: craft, item: iron_ingot, n: 3}
    - {option: craft, item: stone_sword, n: 2}
    - {option: craft, item: iron_hoe, n: 1}
    - {option: craft, item: bucket, n: 1}
    - {option: craft, item: bowl, n: 8}
    - {option: craft, item: cobblestone_slab, n: 12}
    - {option: craft, item: iron_axe, n: 1}
    - {option: craft, item: shears, n: 2}
    - {option: craft, item: iron_boots, n: 1}
    - {option: craft, item: ladder, n: 6}
rules/3:
  seed: 0
  goal: 'd55e7b647b24'
  options:
    - {option: craft, item: iron_axe, n: 1}
    - {option: craft, item: wooden_shovel, n: 1}
    - {option: craft, item: golden_sword, n: 1}
    - {option: craft, item: stone_hoe, n: 1}
    - {option: craft, item: diamond_pickaxe, n: 1}
    - {option: craft, item: wooden_axe, n: 1}
    - {option: craft, item: iron_sword, n: 1}
rules/4:
  seed: 0
  goal: 'dcce34e3dfdc'
  options:
    - {option: collect, item: cobblestone, n: 4}
    - {option: collect, item: granite, n: 4}
    - {option: collect, item: diorite, n: 4}
    - {option: collect, item: andesite, n: 4}
    - {option: collect, item: sandstone, n: 4}
    - {option: craft, item: golden_hoe, n: 1}
    - {option: craft, item: wooden_axe, n: 1}
    - {option: craft, item: iron_shovel, n: 1}
terrain/3:
  seed: 0
  goal: '57e4b5f8fc36'
  options:
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: explore, distance: 20}
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: collect, item: diamond_block, n: 1}
terrain/4:
  seed: 0
  goal: '0ddba556c765'
  options:
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: withdraw, item: diamond_pickaxe}
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: collect, item: obsidian, n: 2}
    - {option: collect, item: log, n: 3}
    - {option: craft, item: planks, n: 12}
    - {option: explore, distance: 20}
search/3:
  seed: 0
  goal: '29edc6165360'
  options:
    - {option: go_to, x: 10, y: null, z: 0, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: 7, y: null, z: 7, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: 0, y: null, z: 10, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: -7, y: null, z: 7, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: -10, y: null, z: 0, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: -7, y: null, z: -7, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: 0, y: null, z: -10, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: go_to, x: 7, y: null, z: -7, within: 3, spare: all}
    - {option: use, target: chest}
    - {option: dig, x: 2, y: 63, z: 2}
search/4:
  seed: 0
  goal: 'e82dc63d7fda'
  options:
    - {option: go_to, x: 12, y: null, z: 0, within: 3, spare: all}
    - {option: withdraw, item: diamond, n: 1}
    - {option: go_to, x: 8, y: null, z: 14, within: 3, spare: all}
    - {option: withdraw, item: diamond, n: 1}
    - {option: go_to, x: -8, y: null, z: 14, within: 3, spare: all}
    - {option: withdraw, item: diamond, n: 1}
    - {option: go_to, x: -12, y: null, z: 0, within: 3, spare: all}
    - {option: withdraw, item: diamond, n: 1}
    - {option: go_to, x: -8, y: null, z: -14, within: 3, spare: all}
    - {option: withdraw, item: diamond, n: 1}
    - {option: go_to, x: 8, y: null, z: -14, within: 3, spare: all}
    - {option: withdraw, item: diamond, n: 1}
build/3:
  seed: 0
  goal: '58c789eb507b'
  options:
    - {option: withdraw, item: planks, n: 64}
    - {option: withdraw, item: cobblestone, n: 64}
    - {option: withdraw, item: sandstone, n: 64}
    - {option: withdraw, item: stone_bricks, n: 64}
    - {option: withdraw, item: terracotta, n: 64}
    - {option: withdraw, item: white_wool, n: 64}
    - {option: go_to, x: 6, y: null, z: 0, spare: all}
    - {option: place, item: sandstone}
    - {option: place, item: terracotta}
build/4:
  seed: 0
  goal: '347f4ee8559e'
  options:
    - {option: withdraw, item: planks, n: 64}
    - {option: withdraw, item: sandstone, n: 64}
    - {option: withdraw, item: stone_bricks, n: 64}
    - {option: withdraw, item: terracotta, n: 64}
    - {option: withdraw, item: white_wool, n: 64}
    - {option: go_to, x: 6, y: null, z: 0, within: 3, spare: all}
    - {option: place, item: sandstone}
    - {option: place, item: terracotta}
    - {option: place, item: stone_bricks}
    - {option: place, item: white_wool}
purpose/3:
  seed: 0
  goal: 'e0dade982129'
  options:
    - {option: use, target: oak_fence_gate}
    - {option: place, item: acacia_fence}
    - {option: place, item: acacia_fence}
    - {option: place, item: acacia_fence}
    - {option: place, item: acacia_fence}
    - {option: place, item: acacia_fence}
    - {option: place, item: acacia_fence}
    - {option: wait, ticks: 60}
purpose/4:
  seed: 0
  goal: '12ad1309c181'
  options:
    - {option: withdraw, item: log, n: 64}
    - {option: withdraw, item: torch, n: 64}
    - {option: craft, item: planks, n: 16}
    - {option: craft, item: door, n: 1}
    - {option: go_to, x: -8, y: null, z: 0, within: 3, spare: all}
    - {option: place, item: torch}
    - {option: go_to, x: -8, y: null, z: 5, within: 3, spare: all}
    - {option: place, item: torch}
    - {option: go_to, x: -8, y: null, z: -5, within: 3, spare: all}
    - {option: place, item: torch}
    - {option: place, item: door}
fight/3:
  seed: 0
  goal: '090385028143'
  options:
    - {option: withdraw, item: wooden_sword, n: 64}
    - {option: withdraw, item: stone_sword, n: 64}
    - {option: withdraw, item: iron_sword, n: 64}
    - {option: withdraw, item: golden_sword, n: 64}
    - {option: withdraw, item: diamond_sword, n: 64}
    - {option: withdraw, item: iron_helmet, n: 64}
    - {option: withdraw, item: iron_chestplate, n: 64}
    - {option: withdraw, item: iron_leggings, n: 64}
    - {option: withdraw, item: iron_boots, n: 64}
    - {option: withdraw, item: shield, n: 64}
    - {option: go_to, x: 10, y: null, z: 0, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 7, y: null, z: 7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 0, y: null, z: 10, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: -7, y: null, z: 7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: -10, y: null, z: 0, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: -7, y: null, z: -7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 0, y: null, z: -10, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 7, y: null, z: -7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
fight/4:
  seed: 0
  goal: '9598e9f777f1'
  options:
    - {option: withdraw, item: log, n: 64}
    - {option: withdraw, item: planks, n: 64}
    - {option: withdraw, item: stick, n: 64}
    - {option: withdraw, item: string, n: 64}
    - {option: withdraw, item: arrow, n: 64}
    - {option: withdraw, item: iron_ingot, n: 64}
    - {option: withdraw, item: cobblestone, n: 64}
    - {option: withdraw, item: gold_ingot, n: 64}
    - {option: withdraw, item: diamond, n: 64}
    - {option: craft, item: planks, n: 8}
    - {option: craft, item: stick, n: 8}
    - {option: craft, item: bow, n: 1}
    - {option: craft, item: iron_sword, n: 1}
    - {option: craft, item: iron_chestplate, n: 1}
    - {option: equip, item: bow}
    - {option: attack, target: creeper}
    - {option: go_to, x: 10, y: null, z: 0, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 7, y: null, z: 7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 0, y: null, z: 10, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: -7, y: null, z: 7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: -10, y: null, z: 0, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: -7, y: null, z: -7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 0, y: null, z: -10, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: go_to, x: 7, y: null, z: -7, within: 3}
    - {option: use, target: oak_door}
    - {option: equip, item: iron_sword}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
    - {option: attack, target: monster}
farm/3:
  seed: 0
  goal: '846a3c25f5da'
  options:
    - {option: withdraw, item: wheat, n: 64}
    - {option: collect, item: wheat, n: 9}
    - {option: craft, item: bread, n: 3}
    - {option: craft, item: bread, n: 1}
    - {option: deposit, item: bread, n: 6}
    - {option: deposit, item: bread, n: 3}
    - {option: collect, item: carrot, n: 6}
    - {option: deposit, item: carrot, n: 4}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: wheat_seeds, target: farmland}
    - {option: use, item: carrot, target: farmland}
    - {option: use, item: carrot, target: farmland}
    - {option: use, item: carrot, target: farmland}
farm/4:
  seed: 0
  goal: 'ca75039b9ee7'
  options:
    - {option: withdraw, item: carrot, n: 64}
    - {option: withdraw, item: bone, n: 64}
    - {option: withdraw, item: water_bucket, n: 64}
    - {option: craft, item: bone_meal, n: 15}
    - {option: use, item: water_bucket, x: 0, y: 63, z: 4}
    - {option: collect, item: carrot, n: 7}
    - {option: deposit, item: carrot, n: 3}
    - {option: eat, item: carrot}
    - {option: eat, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
    - {option: use, target: dirt, item: iron_hoe}
    - {option: use, target: farmland, item: carrot}
logistics/3:
  seed: 0
  goal: '2635355af3fa'
  options:
    - {option: withdraw, item: lapis_lazuli, n: 15}
    - {option: deposit, item: lapis_lazuli, n: 8}
    - {option: go_to, x: 0, y: null, z: 0, within: 3, spare: all}
    - {option: deposit, item: lapis_lazuli, n: 7}
    - {option: withdraw, item: coal, n: 11}
    - {option: withdraw, item: brick, n: 10}
    - {option: deposit, item: coal, n: 11}
    - {option: go_to, x: 0, y: null, z: 0, within: 3, spare: all}
    - {option: deposit, item: brick, n: 10}
logistics/4:
  seed: 0
  goal: '816b23104d22'
  options:
    - {option: withdraw, item: paper, n: 6}
    - {option: withdraw, item: brick, n: 14}
    - {option: deposit, item: paper, n: 6}
    - {option: deposit, item: brick, n: 6}
    - {option: deposit, item: brick, n: 8}
    - {option: withdraw, item: brick, n: 12}
    - {option: withdraw, item: redstone, n: 7}
    - {option: deposit, item: redstone, n: 7}
    - {option: deposit, item: brick, n: 5}
    - {option: deposit, item: brick, n: 7}
instructions/3:
  seed: 0
  goal: 'dec320b73d4e'
  options:
    - {option: deposit, item: brick, n: 5}
    - {option: place, item: oak_planks}
    - {option: collect, item: clay_ball, n: 1}
    - {option: deposit, item: feather, n: 6}
    - {option: place, item: white_wool}
instructions/4:
  seed: 0
  goal: '385fc495d9d9'
  options:
    - {option: deposit, item: feather, n: 4}
    - {option: collect, item: melon_slice, n: 1}
    - {option: collect, item: pumpkin, n: 1}
    - {option: place, item: oak_planks}
