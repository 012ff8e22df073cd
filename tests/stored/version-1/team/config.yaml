version: 1
versions:
  hewer: 0.1.0
  source: d60040cfec2e
  rules: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
name: rules
env:
  obs: state
  size:
  - 64
  - 64
  mobs: true
  backend: sim
  start:
seed: 0
ticks: 200
roles:
  Wren:
    role: explorer
    character: You are restless and cheerful, and always want to see what is 
      over the next hill.
    leash: 300.0
    options:
    - collect
    - craft
    - attack
    kit:
    - stone_pickaxe
    - stone_sword
    - iron_axe
    - iron_sword
    supplies:
      log: 16
      meat: 12
    projects:
    - scout
    voice: en_US-ljspeech-medium
    pitch: 1.1
  Clover:
    role: farmer
    character: You are patient and kind, and you worry whether everyone has 
      eaten.
    leash: 170.0
    options:
    - collect
    - craft
    - smelt
    - place
    - use
    kit:
    - stone_pickaxe
    - stone_sword
    - iron_hoe
    supplies:
      iron_ingot: 4
      cooked_meat: 12
      bread: 6
    projects:
    - farm
    voice: en_GB-cori-high
    pitch: 1
  Basalt:
    role: miner
    character: You are gruff, use few words, and are happiest underground.
    leash: 250.0
    options:
    - collect
    - craft
    kit:
    - stone_pickaxe
    - stone_sword
    - iron_pickaxe
    - iron_sword
    supplies:
      iron_ore: 8
      coal: 8
      cobblestone: 48
    projects: []
    voice: en_US-john-medium
    pitch: 0.86
  Joist:
    role: builder
    character: You are exact and proud of your work, and you cannot bear a 
      crooked wall.
    leash: 170.0
    options:
    - collect
    - craft
    - place
    - build
    kit:
    - stone_pickaxe
    - stone_sword
    - iron_axe
    supplies:
      log: 16
    projects:
    - stash
    - house
    - lights
    voice: en_US-john-medium
    pitch: 1.06
  Pike:
    role: guard
    character: You are watchful and dry, and you take every creeper personally.
    leash: 200.0
    options:
    - collect
    - craft
    - attack
    kit:
    - stone_sword
    - iron_sword
    supplies:
      meat: 12
    projects:
    - patrol
    voice: en_US-ljspeech-medium
    pitch: 0.88
brain: rules
controller: scripted
safety:
bulletin: true
skills:
clock: paused
