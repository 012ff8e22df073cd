"""The use button: doors, beds, containers, buckets, hoes, shears, food, the bow and the shield."""

from hewer._jit.compiler import kernel
from hewer.core import blocks, items, rules
from hewer.core.blocks import AIR, BASE, BLOCK, DOOR, FLUID, LAVA, REPLACEABLE, RIPE, VARIANT, WATER, WITH_VARIANT
from hewer.core.geometry import MISS, Cell, look_vector
from hewer.core.rules import ITEM, REACH
from hewer.world.chunks.grid import block, darkness, set_block
from hewer.world.mechanics.arrows import FULL_DRAW, shoot
from hewer.world.mechanics.containers import CHEST_BLOCK, FURNACE_BLOCK, open_container
from hewer.world.mechanics.damage import shield_slot
from hewer.world.mechanics.entities import alive, drop_item, eyes, grant
from hewer.world.mechanics.events import note, note_block_use, note_covering, note_mob_use
from hewer.world.mechanics.growth import CROP, SAPLING
from hewer.world.mechanics.inventory import find, hand, pockets, shrink, swap, wear_down
from hewer.world.mechanics.loot import other_half
from hewer.world.mechanics.placement import crowded, place
from hewer.world.mechanics.rays import WITH_SOURCES, cast, crosshair
from hewer.world.mechanics.support import FARMLAND, supported
from hewer.world.mechanics.timers import schedule
from hewer.world.rng import chance, roll
from hewer.world.state import ATE, COW, SHEEP, SPIDER, ZOMBIE, Body, Person, World

EAT_TICKS = 32
_BUCKET = ITEM["bucket"]
_WATER_BUCKET = ITEM["water_bucket"]
_LAVA_BUCKET = ITEM["lava_bucket"]
_MILK, _SHEARS, _WOOL, _BOW, _ARROW = (ITEM[n] for n in ("milk_bucket", "shears", "white_wool", "bow", "arrow"))
_BONE_MEAL = ITEM["bone_meal"]
_FLINT_AND_STEEL = ITEM["flint_and_steel"]
_VESSEL = items.table(lambda name: ITEM[{"milk_bucket": "bucket", "mushroom_stew": "bowl"}.get(name, "air")])
_ALWAYS_EDIBLE = items.table(lambda name: name in ("golden_apple", "milk_bucket"), bool)
_FLESH, _CHICKEN, _SPIDER_EYE, _BAD_POTATO = (
    ITEM[n] for n in ("rotten_flesh", "chicken", "spider_eye", "poisonous_potato")
)
_GOLDEN_APPLE = ITEM["golden_apple"]
_HOE = rules.TOOL_CLASSES.index("hoe")
_BED = BLOCK["white_bed"]
_FIRE = BLOCK["fire"]
_SWINGS = blocks.any_of("door", "oak_fence_gate", "oak_trapdoor")
_TILLABLE = blocks.any_of("grass_block", "dirt")


@kernel
def _exchange(w: World, p: int, item: int) -> None:
    """Use up one of the held item and get another for it."""
    stack = hand(w.people[p])
    if stack.n == 1:
        stack.item = item
    else:
        shrink(stack, 1)
        grant(w, p, item, 1)


@kernel
def _use_on_mob(w: World, p: int, mob: Body) -> bool:
    stack = hand(w.people[p])
    item = stack.item
    if stack.item == _BUCKET and mob.kind == COW:
        _exchange(w, p, _MILK)
    elif stack.item == _SHEARS and mob.kind == SHEEP and mob.shorn == 0:
        mob.shorn = 2400
        drop_item(w, mob.x, mob.y + 1, mob.z, _WOOL, roll(w, 1, 3), 0, False)
        wear_down(stack, 1)
    else:
        return False
    note_mob_use(w, p, mob, item)
    return True


@kernel
def _operate(w: World, p: int, cell: Cell) -> bool:
    """Work the block itself, whatever is in the hand."""
    x, y, z = cell
    state = block(w, x, y, z)
    i, j, k = other_half(w, x, y, z, state)
    if _SWINGS[state]:
        swung = WITH_VARIANT[state, VARIANT[state] ^ 1]
        other = WITH_VARIANT[state, VARIANT[block(w, i, j, k)] ^ 1]
        worked = not crowded(w, x, y, z, swung) and not crowded(w, i, j, k, other)
        if worked:
            set_block(w, x, y, z, swung)
            if DOOR[state]:
                set_block(w, i, j, k, other)
    elif state == CHEST_BLOCK or BASE[state] == FURNACE_BLOCK:
        w.people[p].container = open_container(w, x, y, z) + 1
        worked = w.people[p].container > 0
    elif BASE[state] == _BED:
        restful = darkness(w) * 11 >= 4
        for n in range(w.players, w.bodies_used):
            mob = w.bodies[n]
            near = max(abs(mob.x - x), abs(mob.z - z)) <= 8 and abs(mob.y - y) <= 5
            restful &= not (near and alive(mob) and ZOMBIE <= mob.kind <= SPIDER)
        w.people[p].asleep = int(restful)
        worked = restful
    else:
        return False
    if worked:
        note_block_use(w, p, cell, (i, j, k), state, hand(w.people[p]).item)
    return True


@kernel
def _use_on_block(w: World, p: int, cell: Cell, normal: Cell) -> bool:
    stack = hand(w.people[p])
    x, y, z = cell
    state, item = block(w, x, y, z), stack.item
    i, j, k = cell if REPLACEABLE[state] else (x + normal[0], y + normal[1], z + normal[2])
    if items.TOOL[stack.item] == _HOE and _TILLABLE[state] and block(w, x, y + 1, z) == AIR:
        set_block(w, x, y, z, FARMLAND)
        wear_down(stack, 1)
    elif stack.item == _BONE_MEAL and CROP[state] and VARIANT[state] < RIPE:
        set_block(w, x, y, z, WITH_VARIANT[state, min(VARIANT[state] + roll(w, 2, 5), RIPE)])
        shrink(stack, 1)
    elif stack.item == _BONE_MEAL and SAPLING[state]:
        if chance(w) < 0.225:
            schedule(w, x, y, z, 1)
        shrink(stack, 1)
    elif stack.item == _FLINT_AND_STEEL and block(w, i, j, k) == AIR and supported(w, i, j, k, _FIRE):
        set_block(w, i, j, k, _FIRE)
        wear_down(stack, 1)
    elif (stack.item == _WATER_BUCKET or stack.item == _LAVA_BUCKET) and REPLACEABLE[block(w, i, j, k)]:
        covered = block(w, i, j, k)
        if not set_block(w, i, j, k, WATER if stack.item == _WATER_BUCKET else LAVA):
            return True
        note_covering(w, (i, j, k), covered)
        stack.item = _BUCKET
    else:
        return place(w, p, cell, normal)
    note_block_use(w, p, cell, other_half(w, x, y, z, state), state, item)
    return True


@kernel
def _fill_bucket(w: World, p: int) -> bool:
    body = w.bodies[p]
    distance, (x, y, z), _ = cast(w, eyes(body), look_vector(body.yaw, body.pitch), REACH, WITH_SOURCES)
    state = block(w, x, y, z)
    if distance == MISS or not FLUID[state] or not set_block(w, x, y, z, AIR):
        return False
    note_block_use(w, p, (x, y, z), (x, y, z), state, _BUCKET)
    _exchange(w, p, _WATER_BUCKET if state == WATER else _LAVA_BUCKET)
    return True


@kernel
def _swallow(w: World, p: int) -> None:
    person = w.people[p]
    item = hand(person).item
    note(w, ATE, p, item, 1.0)
    person.food = min(person.food + items.FOOD[item], 20)
    person.saturation = min(person.saturation + items.SATURATION[item], float(person.food))
    if (item == _FLESH and chance(w) < 0.8) or (item == _CHICKEN and chance(w) < 0.3):
        person.queasy = 600
    elif item == _SPIDER_EYE or (item == _BAD_POTATO and chance(w) < 0.6):
        person.poison = 100
    elif item == _GOLDEN_APPLE:
        w.bodies[p].health = min(w.bodies[p].health + 4, 20.0)
    elif item == _MILK:
        person.poison = person.queasy = 0
    if _VESSEL[item]:
        _exchange(w, p, _VESSEL[item])
    else:
        shrink(hand(person), 1)


@kernel
def _edible(person: Person) -> bool:
    item = hand(person).item
    return (items.FOOD[item] > 0 and person.food < 20) or _ALWAYS_EDIBLE[item]


@kernel
def use(w: World, p: int) -> None:
    """The button is down. While a player eats or draws, `charging` is set and `using` counts the ticks."""
    person, body = w.people[p], w.bodies[p]
    stack = hand(person)
    if person.using > 0:
        person.using += 1
        if person.using > EAT_TICKS and body.charging and stack.item != _BOW:
            if _edible(person):
                _swallow(w, p)
            person.using, body.charging, person.news = 0, False, True
        return
    if person.use_wait > 0:
        return
    person.use_wait, person.news = 4, True
    distance, cell, normal, mob = crosshair(w, p)
    on_block = distance != MISS and mob < 0
    if (
        (mob >= 0 and _use_on_mob(w, p, w.bodies[mob]))
        or (on_block and not (person.sneaking and stack.n > 0) and _operate(w, p, cell))
        or (stack.item == _BUCKET and _fill_bucket(w, p))
        or (on_block and _use_on_block(w, p, cell, normal))
    ):
        person.swing = 6
    elif _edible(person) or (stack.item == _BOW and find(pockets(person), _ARROW) >= 0):
        person.using, body.charging = 1, True
    elif items.ARMOUR_POINTS[stack.item] > 0:
        swap(stack, person.slots[items.WORN_IN[stack.item]])
    elif shield_slot(person) >= 0:
        person.using = 1


@kernel
def release(w: World, p: int) -> None:
    """The button has come up, which looses a drawn bow."""
    person, body = w.people[p], w.bodies[p]
    draw, quiver = person.using / 20, find(pockets(person), _ARROW)
    power = min((draw * draw + 2 * draw) / 3, 1.0)
    if body.charging and hand(person).item == _BOW and power >= 0.1 and quiver >= 0:
        shoot(w, body, look_vector(body.yaw, body.pitch), FULL_DRAW * power, 1.0)
        shrink(person.slots[quiver], 1)
        wear_down(hand(person), 1)
        person.news = True
    person.using, body.charging = 0, False
