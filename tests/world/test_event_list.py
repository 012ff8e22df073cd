"""The events that a tick reports: each thing once, credited to whoever did it, and nothing else."""

import math
from collections import Counter

import numpy as np
import pytest

from hewer.core.action import ATTACK, CRAFT, DROP, USE
from hewer.core.blocks import BLOCK
from hewer.core.state_names import STATES_NAMED
from hewer.world import state
from hewer.world.mirror import Mirror
from hewer.world.setup import placed_id
from hewer.world.truth import Event
from tests.world import monkey
from tests.world.playing import MIDNIGHT, NOON, Play, box, mob


class Watched(Play):
    """Keeps every event, and sees that each tick with one reports NEWS."""

    def __init__(self, *boxes, **options):
        self.seen = []
        super().__init__(*boxes, **options)

    def hold(self, buttons, ticks=1, command="", player=0):
        for _ in range(ticks):
            super().hold(buttons, 1, command, player)
            self.seen += self.truth.events
            assert self.worlds.reports[0] & state.NEWS or not (self.truth.events or self.truth.changed)

    def of(self, *kinds):
        return [event for event in self.seen if event.kind in kinds]

    def brief(self, *kinds):
        return [(event.kind, event.name, event.n) for event in self.of(*kinds)]


def test_a_quiet_tick_has_no_events_and_no_news():
    play = Watched()
    play.wait(50)
    assert play.seen == [] and play.worlds.reports[0] == 0


def test_a_block_is_mined_picked_up_and_placed():
    play = Watched(box("stone", (0, 64, 1)), inventory={"iron_pickaxe": 1})
    play.dig(0, 64, 1)
    assert play.truth.changed == [(0, 64, 1)]
    play.teleport(0.5, 64, 1.5)
    play.wait(30)
    play.teleport(0.5, 64, 0.5)
    play.do("equip cobblestone")
    play.use(0.5, 64, 2.5)
    mined, taken, placed = play.seen
    assert mined == Event("mined", 0, "stone", 1, (0, 64, 1), using="iron_pickaxe", state=BLOCK["stone"])
    assert (taken.kind, taken.name, taken.n, taken.regained) == ("picked_up", "cobblestone", 1, 0)
    assert placed[:5] == ("placed", 0, "cobblestone", 1, (0, 64, 2))


@pytest.mark.parametrize(("item", "other"), [("oak_door", (0, 65, 2)), ("white_bed", (0, 64, 3))])
def test_a_door_or_bed_is_one_block_at_one_cell_whichever_half_is_mined(item, other):
    play = Watched(inventory={item: 1})
    play.use(0.5, 64, 2.5)
    play.look(0.5, *((65.5, 2.9) if item == "oak_door" else (64.55, 3.6)))
    play.until(lambda: play.of("mined"), ATTACK)
    assert play.truth.last_dig.cell == other
    events = [(event.kind, event.cell, event.other_half) for event in play.of("placed", "mined", "broke")]
    assert events == [("placed", (0, 64, 2), other), ("mined", (0, 64, 2), other)]


def test_what_loses_its_support_or_is_washed_away_was_not_mined():
    play = Watched(
        box("dirt", (0, 64, 2)), box("torch", (0, 65, 2)), box("torch", (-3, 64, 0)), inventory={"water_bucket": 1}
    )
    play.dig(0, 64, 2)
    play.use(-1.5, 64, 0.5)
    play.wait(20)
    assert play.brief("mined", "used") == [("mined", "dirt", 1), ("used", "stone", 1)]
    assert [(event.player, event.cell) for event in play.of("broke")] == [(-1, (0, 65, 2)), (-1, (-3, 64, 0))]


def test_leaves_that_decay_were_not_mined():
    play = Watched(box("oak_log", (0, 65, 2)), box("oak_leaves", (0, 66, 2)))
    play.dig(0, 65, 2)
    play.until(lambda: play.of("broke"), limit=20_000)
    assert play.brief("mined", "broke") == [("mined", "oak_log", 1), ("broke", "oak_leaves", 1)]


def test_a_blast_breaks_each_block_once_and_kills_for_nobody():
    floor = box("dirt", (-20, 56, -20), (20, 63, 20))
    play = Watched(floor=floor, entities=[mob("creeper", 0.5, 3.3), {**mob("pig", 0.5, 4.5), "health": 1}])
    play.until(lambda: play.of("broke"))
    holes = np.argwhere(play.truth.blocks_in(floor["from"], floor["to"]) == 0) + floor["from"]
    assert sorted(event.cell for event in play.of("broke")) == sorted(map(tuple, holes.tolist()))
    assert {(event.name, event.using) for event in play.of("died")} >= {("creeper", "creeper"), ("pig", "creeper")}
    assert not play.of("mined", "killed", "hit")
    assert sum(event.n for event in play.of("hurt")) == pytest.approx(play.truth.damage_taken)


@pytest.mark.parametrize(("under", "ending"), [("air", "fell"), ("torch", "broke")])
def test_sand_is_followed_as_it_falls(under, ending):
    play = Watched(box(under, (0, 64, 2)), box("dirt", (0, 66, 2)), box("sand", (0, 67, 2)))
    play.dig(0, 66, 2)
    play.wait(40)
    slipped, landed = play.of("slipped", "fell", "broke")
    assert (slipped.kind, slipped.cell) == ("slipped", (0, 67, 2))
    assert (landed.kind, landed.cell, landed.source, landed.id) == (ending, (0, 64, 2), (0, 67, 2), slipped.id)


def test_taking_back_a_drop_is_marked_even_after_it_merges():
    lying = {"type": "item", "item": "coal", "count": 3, "pos": [5.5, 64, 5.5]}
    play = Watched(inventory={"coal": 2}, entities=[lying], pitch=90)
    play.hold(DROP)
    play.do("discard coal")
    play.teleport(-9.5, 64, 0.5)
    for field, value in {"x": 5.5, "y": 64, "z": 5.5, "vx": 0, "vz": 0}.items():
        play.record["bodies"][field][1:4] = value
    play.wait(60)
    play.teleport(5.5, 64, 5.5)
    play.wait(5)
    assert play.brief("dropped") == [("dropped", "coal", 1)] * 2
    assert [(event.n, event.regained) for event in play.of("picked_up")] == [(5, 2)]


def test_commands_report_what_really_moved():
    start = {"oak_log": 1, "iron_ore": 1, "coal": 1, "dirt": 5}
    play = Watched(box("chest", (2, 64, 0)), box("furnace", (-2, 64, 0)), players=2, inventory=start)
    play.do("craft oak_planks", "craft oak_planks", "deposit dirt 9", "withdraw dirt 2", "give dirt 1", "give apple 1")
    play.hold(0, command="smelt iron_ore", player=1)
    play.do("fuel coal")
    play.wait(200)
    play.do("withdraw iron_ingot")
    assert [(event.kind, event.player, event.name, event.n, event.using) for event in play.seen] == [
        ("crafted", 0, "oak_planks", 4, None),
        ("deposited", 0, "dirt", 5, "chest"),
        ("withdrew", 0, "dirt", 2, "chest"),
        ("gave", 0, "dirt", 1, None),
        ("deposited", 1, "iron_ore", 1, "furnace"),
        ("deposited", 0, "coal", 1, "furnace"),
        ("smelted", 1, "iron_ingot", 1, "furnace"),
        ("withdrew", 0, "iron_ingot", 1, "furnace"),
    ]
    assert play.of("gave")[0].id == 2 and play.of("withdrew")[0].cell == (2, 64, 0)


def test_a_kill_is_hit_killed_and_died_once_each():
    play = Watched(inventory={"iron_sword": 1}, entities=[{**mob("cow", 0.5, 2.5), "health": 4}])
    play.look(0.5, 64.8, 2.5)
    play.hold(ATTACK)
    play.wait(5)
    found = {event.kind: (event.player, event.name, event.n, event.id, event.using) for event in play.seen}
    assert len(play.seen) == 3 and found == {
        "hit": (0, "cow", 4, placed_id(0), "iron_sword"),
        "killed": (0, "cow", 1, placed_id(0), "iron_sword"),
        "died": (-1, "cow", 1, placed_id(0), "player"),
    }
    assert play.truth.entity(placed_id(0)) is None


def test_an_arrow_hits_with_the_bow():
    play = Watched(inventory={"bow": 1, "arrow": 1}, entities=[{**mob("cow", 0.5, 3.5), "health": 99}])
    play.hold(USE, 25)
    play.look(*np.add(play.truth.entity(placed_id(0)).pos, (0, 0.8, 0)))
    play.wait(5)
    assert [(event.kind, event.using) for event in play.seen] == [("hit", "bow")]


def test_a_mob_that_burns_died_and_was_not_killed():
    play = Watched(time=NOON, entities=[{**mob("zombie", 38.5, 38.5), "health": 2}])
    play.wait(100)
    assert [(event.kind, event.player, event.using) for event in play.seen] == [("died", -1, "fire")]


def test_eating_and_poison():
    play = Watched(inventory={"spider_eye": 1}, food=5)
    play.hold(USE, 140)
    assert Counter(play.brief("ate", "hurt")) == {("ate", "spider_eye", 1): 1, ("hurt", "poison", 1): 4}


def test_tilling_and_scooping_are_uses():
    play = Watched(box("dirt", (0, 63, 2)), box("water", (2, 63, 0)), inventory={"iron_hoe": 1, "bucket": 1})
    play.use(0.5, 64, 2.5)
    play.do("equip bucket")
    play.look(2.5, 63.85, 0.5)
    play.hold(USE)
    assert play.truth.removed == ((2, 63, 0), "water")
    assert [(event.kind, event.name, event.cell, event.using) for event in play.seen] == [
        ("used", "dirt", (0, 63, 2), "iron_hoe"),
        ("used", "water", (2, 63, 0), "bucket"),
    ]


def test_slept_comes_once_when_the_night_has_passed():
    play = Watched(box("white_bed", (0, 64, 2)), time=MIDNIGHT)
    play.use(0.5, 64.3, 2.5)
    assert not play.of("slept")
    play.wait(200)
    assert len(play.of("slept")) == 1 and play.truth.time < 200


def test_a_ripe_crop_is_told_from_another():
    play = Watched(box("farmland", (0, 63, 2)), box("ripe_wheat", (0, 64, 2)))
    play.dig(0, 64, 2)
    assert play.seen[0].name == "wheat" and play.seen[0].state in STATES_NAMED["ripe_wheat"]


def test_a_tick_with_too_many_events_says_so():
    # No play gets near the limit, so a field of torches in mid-air is told that its cells have changed.
    play = Play(box("torch", (1, 70, 1), (40, 70, 40)))
    cells = [(x, 70, z, 0) for x in range(2, 40, 3) for z in range(1, 41)]
    play.record["changes"][: len(cells)] = cells
    play.record["changes_used"] = len(cells)
    play.wait(1)
    assert len(play.truth.events) == state.MAX_EVENTS and "events" in play.truth.limits_met


def test_a_tether_reports_a_player_who_is_past_it():
    play = Play()
    play.worlds.tethers[0] = (0.5, 64, 0.5, 3, 0)
    play.wait(1)
    assert play.worlds.reports[0] == 0
    play.teleport(3.5, 64, 0.5)
    play.wait(1)
    assert play.worlds.reports[0] == state.NEWS


def test_a_mirror_reports_what_its_game_tells_it():
    mirror = Mirror()
    truth = mirror.worlds.truth()
    mirror.note_dig((1, 2, 3), BLOCK["dirt"])
    mirror.note_kill("cow", 9)
    mirror.note_damage(2.5)
    assert truth.events == [
        Event("mined", 0, "dirt", 1, (1, 2, 3), using="air", state=BLOCK["dirt"]),
        Event("killed", 0, "cow", id=9, using="air"),
        Event("hurt", 0, "none", 2.5),
    ]
    mirror.begin_tick()
    assert truth.events == []


GAINS = {"picked_up": 1, "withdrew": 1, "dropped": -1, "deposited": -1, "gave": -1, "placed": -1}
FILLS = {"placed": True, "fell": True, "mined": False, "slipped": False}


def test_in_random_play_the_events_account_for_every_item_block_and_wound():
    goods = {"oak_log": 40, "dirt": 100, "sand": 60, "chest": 6}
    room = box("bedrock", (-5, 63, -5), (5, 72, 5)), box("air", (-4, 64, -4), (4, 71, 4))
    play = Play(*room, floor=None, players=2, inventory=goods)
    rows = monkey.random_actions(0, 6000, 2, list(goods), spell=24)
    rows[rows[..., 3] == CRAFT, 3] = 0
    pockets, wounds, filled, kinds = [Counter(goods), Counter(goods)], [0, 0], set(), set()

    def check():
        for event in play.truth.events:
            kinds.add(event.kind)
            pockets[event.player][event.name] += GAINS.get(event.kind, 0) * event.n
            if event.kind == "gave":
                pockets[event.id - 1][event.name] += event.n
            elif event.kind == "hurt":
                wounds[event.player] += event.n
            elif event.kind in FILLS:
                (filled.add if FILLS[event.kind] else filled.remove)(event.cell)
        for player, counts, lost in zip(play.truth.players, pockets, wounds, strict=True):
            assert player.inventory == +counts and math.isclose(player.damage_taken, lost)
        standing = np.argwhere(play.truth.blocks_in((-4, 64, -4), (4, 71, 4))) + np.array([-4, 64, -4])
        assert set(map(tuple, standing.tolist())) == filled

    monkey.play(play.worlds, rows, check)
    assert kinds >= {*GAINS, *FILLS, "hurt", "hit"}
