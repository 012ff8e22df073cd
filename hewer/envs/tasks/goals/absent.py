"""Things that people ask for in Minecraft, and that this world does not have."""

import re

_MOBS = """ender dragon|dragon|enderman|endermen|slime|witch|blaze|ghast|wither|piglin|pigman|phantom|drowned
husk|guardian|shulker|silverfish|pillager|villager|golem|wolf|wolves|dog|cat|ocelot|horse|donkey
llama|fox|panda|parrot|bee|bat|squid|dolphin|turtle|goat|polar bear|mooshroom|warden|cave spider|fish
rabbit"""
_ITEMS = """compass|clock|map|book|bookshelf|hopper|piston|dispenser|dropper|lever|button|pressure plate|rail
minecart|tnt|anvil|cauldron|jukebox|note block|beacon|carpet|painting|item frame|sign|banner|stairs
pane|iron bars|iron door|lantern|campfire|barrel|smoker|blast furnace|composter|crossbow|trident
elytra|saddle|lead|name tag|potion|cake|cookie|pie|beetroot|berries|cocoa|bamboo|kelp|vine|honey
ink sac|dye|ender pearl|copper|amethyst|quartz|netherite|netherrack|glowstone|deepslate|concrete
chainmail|sponge|firework|repeater|comparator|redstone torch|tulip|sunflower|lily pad"""
_PLACES = """nether|the end|portal|village|temple|stronghold|fortress|mineshaft|dungeon|monument|mansion|shipwreck
ravine|swampland|swamp|jungle|savanna|badlands|mesa"""
_ACTS = {
    "enchant": "enchanting",
    "brew": "brewing",
    "breed": "breeding",
    "tame": "taming",
    "ride": "riding",
    "trade": "trading",
    "carve": "carving",
    "repair": "repairing",
    "follow me": "other player",
    "with me": "other player",
    "give me": "other player",
    "other bot": "other player",
}
_ABSENT = re.compile(rf"\b({'|'.join([_MOBS, _ITEMS, _PLACES, *_ACTS]).replace(chr(10), '|')})(?:e?s)?\b")


def absent_from_the_world(words: str) -> list[str]:
    """The things that some words name and the world lacks."""
    return list(dict.fromkeys(_ACTS.get(name, name.replace("the end", "End")) for name in _ABSENT.findall(words)))
