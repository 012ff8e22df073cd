"""The starter library. Each function is a skill, and runs in the sandbox, where the options and queries are defined."""

# ruff: noqa: F821
# mypy: disable-error-code="name-defined"


def gather(item: str, n: int = 1, tool: str = "") -> None:
    """Dig or hunt until n of any item are held, first making the tier of pickaxe that it takes."""
    while lacking := short(item, n):
        if tool:
            have_pickaxe(tool)
        held = count(item)
        try:
            collect(item, lacking)
        except RuntimeError as error:
            if count(item) == held and "wore out" not in str(error):
                raise


def have_pickaxe(tier: str = "wooden") -> None:
    """Make sure of holding a pickaxe of some tier or a better one."""
    tiers = ["wooden", "stone", "iron", "diamond"]
    if not any(count(better + "_pickaxe") for better in tiers[tiers.index(tier) :]):
        make_tool(tier, "pickaxe")


def fetch(item: str, n: int = 1) -> None:
    """Get n of one of the common materials, by whichever skill makes it."""
    if item == "diamond":
        get_diamond(n)
    elif item == "iron_ingot":
        get_iron_ingot(n)
    elif item == "gold_ingot":
        get_gold_ingot(n)
    elif item == "cobblestone":
        get_cobblestone(n)
    elif item == "stick":
        get_stick(n)
    elif item == "planks":
        get_planks(n)
    else:
        gather(item, n)


def make_at_table(item: str, n: int, needs: dict, per: int = 1) -> None:
    """Fetch a recipe's materials, dearest first, craft it at a table and pack the table up again."""
    if lots := short(item, n, per):
        get_crafting_table()
        for material, each in needs.items():
            fetch(material, each * lots)
        craft(item, per * lots)
        if not count("crafting_table"):
            collect("crafting_table")


def make_tool(material: str, kind: str, n: int = 1) -> None:
    """Make any tool or sword, of wooden, stone, iron, golden or diamond."""
    head = {"wooden": "planks", "stone": "cobblestone", "iron": "iron_ingot", "golden": "gold_ingot"}
    heads, sticks = {"pickaxe": (3, 2), "axe": (3, 2), "hoe": (2, 2), "sword": (2, 1), "shovel": (1, 2)}[kind]
    needs = [(head.get(material, material), heads), ("stick", sticks)]
    make_at_table(material + "_" + kind, n, dict(needs[::-1] if material == "wooden" else needs))


def cook(raw: str, result: str, n: int = 1) -> None:
    """Put something through a furnace until n of the result are held, and pack the furnace up again."""
    while lacking := short(result, n):
        get_furnace()
        get_coal(lacking // 8 + 1)
        fetch(raw, lacking) if raw in ("cobblestone", "sand") else require(count(raw) >= lacking, raw)
        smelt(raw, lacking)
        if not count("furnace"):
            have_pickaxe()
            collect("furnace")


def get_log(n: int = 1) -> None:
    """Fell trees for logs of any wood."""
    if count("log") < n:
        gather("log", n + 5)


def get_planks(n: int = 1) -> None:
    """Saw logs into wooden planks."""
    if lots := short("planks", n, 4):
        get_log(lots)
        craft("planks", 4 * lots)


def get_stick(n: int = 1) -> None:
    """Split planks into sticks, for tool handles."""
    if lots := short("stick", n, 4):
        get_planks(2 * lots)
        craft("stick", 4 * lots)


def get_crafting_table(n: int = 1) -> None:
    """Make a crafting table, the workbench for larger recipes."""
    if lacking := short("crafting_table", n):
        get_planks(4 * lacking)
        craft("crafting_table", lacking)


def get_wooden_pickaxe(n: int = 1) -> None:
    """Make a wooden pickaxe, the first tool for mining."""
    make_tool("wooden", "pickaxe", n)


def get_wooden_sword(n: int = 1) -> None:
    """Make a wooden sword, the first weapon."""
    make_tool("wooden", "sword", n)


def get_wooden_hoe(n: int = 1) -> None:
    """Make a wooden hoe, for tilling soil."""
    make_tool("wooden", "hoe", n)


def get_cobblestone(n: int = 1) -> None:
    """Quarry rock for cobblestone."""
    gather("cobblestone", n, "wooden")


def get_stone_pickaxe(n: int = 1) -> None:
    """Make a stone pickaxe, which can mine iron."""
    make_tool("stone", "pickaxe", n)


def get_stone_axe(n: int = 1) -> None:
    """Make a stone axe, for chopping faster."""
    make_tool("stone", "axe", n)


def get_stone_sword(n: int = 1) -> None:
    """Make a stone sword."""
    make_tool("stone", "sword", n)


def get_stone_shovel(n: int = 1) -> None:
    """Make a stone shovel, for digging soil."""
    make_tool("stone", "shovel", n)


def get_furnace(n: int = 1) -> None:
    """Make a furnace, the oven for smelting and cooking."""
    make_at_table("furnace", n, {"cobblestone": 8})


def get_coal(n: int = 1) -> None:
    """Mine coal, for fuel."""
    gather("coal", n, "wooden")


def get_charcoal(n: int = 1) -> None:
    """Burn logs into charcoal."""
    get_furnace()
    get_log(n)
    cook("log", "charcoal", n)


def get_torch(n: int = 1) -> None:
    """Make torches, for light."""
    if lots := short("torch", n, 4):
        get_coal(lots)
        get_stick(lots)
        craft("torch", 4 * lots)


def get_iron_ore(n: int = 1) -> None:
    """Mine raw iron ore."""
    gather("iron_ore", n, "stone")


def get_iron_ingot(n: int = 1) -> None:
    """Smelt ore into iron ingots."""
    get_iron_ore(short("iron_ingot", n))
    cook("iron_ore", "iron_ingot", n)


def get_iron_pickaxe(n: int = 1) -> None:
    """Make an iron pickaxe, which can mine diamonds."""
    make_tool("iron", "pickaxe", n)


def get_iron_sword(n: int = 1) -> None:
    """Make an iron sword."""
    make_tool("iron", "sword", n)


def get_iron_axe(n: int = 1) -> None:
    """Make an iron axe."""
    make_tool("iron", "axe", n)


def get_iron_helmet(n: int = 1) -> None:
    """Make an iron helmet, armour for the head."""
    make_at_table("iron_helmet", n, {"iron_ingot": 5})


def get_iron_chestplate(n: int = 1) -> None:
    """Make an iron chestplate, armour for the body."""
    make_at_table("iron_chestplate", n, {"iron_ingot": 8})


def get_shield(n: int = 1) -> None:
    """Make a shield, for blocking blows and arrows."""
    make_at_table("shield", n, {"iron_ingot": 1, "planks": 6})


def get_bucket(n: int = 1) -> None:
    """Make an empty bucket."""
    make_at_table("bucket", n, {"iron_ingot": 3})


def get_water_bucket(n: int = 1) -> None:
    """Fill a bucket with water."""
    while short("water_bucket", n):
        get_bucket()
        use("water", "bucket")


def get_shears(n: int = 1) -> None:
    """Make shears, for clipping sheep and leaves."""
    if lacking := short("shears", n):
        get_iron_ingot(2 * lacking)
        craft("shears", lacking)


def get_gold_ingot(n: int = 1) -> None:
    """Mine and smelt gold into ingots."""
    gather("gold_ore", short("gold_ingot", n), "iron")
    cook("gold_ore", "gold_ingot", n)


def get_diamond(n: int = 1) -> None:
    """Tunnel deep for diamonds."""
    while short("diamond", n):
        get_stone_pickaxe(3)
        gather("diamond", count("diamond") + 1, "iron")


def get_diamond_pickaxe(n: int = 1) -> None:
    """Make a diamond pickaxe, the best there is."""
    make_tool("diamond", "pickaxe", n)


def get_dirt(n: int = 1) -> None:
    """Dig up dirt."""
    gather("dirt", n)


def get_glass(n: int = 1) -> None:
    """Melt sand into glass."""
    cook("sand", "glass", n)


def get_chest(n: int = 1) -> None:
    """Make a chest, for storing items."""
    make_at_table("chest", n, {"planks": 8})


def get_door(n: int = 1) -> None:
    """Make wooden doors."""
    while short("door", n):
        get_crafting_table()
        get_log(4)
        craft("planks", 16)
        craft("door", 3)


def get_ladder(n: int = 1) -> None:
    """Make ladders, for climbing."""
    make_at_table("ladder", n, {"stick": 7}, 3)


def get_wheat_seeds(n: int = 1) -> None:
    """Pull up grass for wheat seeds."""
    gather("wheat_seeds", n)


def get_white_bed(n: int = 1) -> None:
    """Make a bed to sleep in, from the wool of sheep."""
    make_at_table("white_bed", n, {"white_wool": 3, "planks": 3})


def get_cooked_beef(n: int = 1) -> None:
    """Hunt cows and cook steak."""
    gather("beef", short("cooked_beef", n))
    cook("beef", "cooked_beef", n)


def hunt_for_food(n: int = 2) -> None:
    """Kill the nearest animals for n pieces of meat to eat."""
    meat = {"cow": "beef", "pig": "porkchop", "sheep": "mutton"}
    for _ in range(n):
        seen = [meat[mob] for mob in nearby_entities() if mob in meat]
        collect(seen[0] if seen else "beef")


def clear_monsters(n: int = 3) -> None:
    """Fight up to n of the hostile mobs nearby."""
    for _ in range(n):
        if not any(mob in ("zombie", "skeleton", "creeper", "spider") for mob in nearby_entities()):
            return
        attack("monster")


def wait_out_night() -> None:
    """Dig in and hide until morning."""
    require(is_night(), "night")
    shelter()


def build_house(x: int | None = None, y: int | None = None, z: int | None = None) -> None:
    """Build a house with a door and a light, from what is held."""
    require(count("door") and count("torch"), "a door and a torch")
    build("house", x, y, z)


def strip_mine(n: int = 8) -> None:
    """Go down and dig a branch mine for n more iron ore, and the coal to smelt it."""
    require(count("stone_pickaxe") + count("iron_pickaxe") + count("diamond_pickaxe"), "a stone pickaxe")
    collect("iron_ore", n)
    if lacking := short("coal", n // 8 + 1):
        collect("coal", lacking)


def smelt_ores() -> None:
    """Smelt all the ore that is held."""
    require(count("iron_ore") + count("gold_ore"), "ore")
    for ore in ("iron_ore", "gold_ore"):
        if count(ore):
            smelt(ore, count(ore))


def farm_wheat(n: int = 1) -> None:
    """Till a field, sow it, and harvest n more wheat."""
    require(any(item.endswith("_hoe") for item in inventory()), "a hoe")
    collect("wheat", n)
