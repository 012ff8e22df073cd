"""How Hewer 0.1 described its options. Stored replies answer these very words, so they never change."""

FIRST_DESCRIPTIONS = {
    "collect": "collect(item, n): Get n more of an item by digging, hunting, farming or picking it up.",
    "go_to": "go_to(x, y, z): Come within some blocks of a point; with y null, at any height.",
    "explore": "explore(distance): Get some blocks away from here, setting out along a yaw if one is given.",
    "return_home": "return_home(): Go back to where the episode began.",
    "craft": (
        "craft(item, n): Make n more of an item, at a crafting table if it needs one: "
        "a near one, or one from the inventory."
    ),
    "smelt": "smelt(item, n): Smelt n of an item in a furnace: a near one, or one from the inventory.",
    "place": "place(item): Put a block down: in the cell named, or anywhere in reach.",
    "attack": "attack(target): Kill one mob of a kind that is near; `monster` and `animal` stand for any.",
    "flee": "flee(): Run until some blocks from here, with no monster seen within that distance.",
    "eat": "eat(): Eat one piece of food: the item named, or the best that is held.",
    "shelter": (
        "shelter(ticks): Get walled in on every side and overhead, and stay so for some ticks, or else until it is day."
    ),
    "use": (
        "use(target, item): Use a block or an animal, bare-handed or with an item: "
        "open a door, sleep, fill a bucket, till, sow, shear."
    ),
    "give": "give(item, n): Hand n of an item to the nearest player.",
    "deposit": ("deposit(item, n): Put n of an item in a chest: the one named, a near one, or one from the inventory."),
    "withdraw": "withdraw(item, n): Take n of an item from the chest named, or from those nearby.",
    "build": "build(blueprint): Put up a building around a cell, or around the player.",
}
