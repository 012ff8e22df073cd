"""Plays the policies of file version 1, which know five skills in place of goals. They can no longer be trained.

Their weights depend on every name, order and scale here.
"""

import math
from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import BUTTONS, NOOP, Action
from hewer.core.codecs import CODECS
from hewer.core.geometry import Vec
from hewer.core.mission import Mission
from hewer.core.options import Attack, Collect, Craft, Eat, Option, Place, Smelt, TravellingOption
from hewer.core.percept import Percept
from hewer.core.rules import DATA, ENTITY, ITEM, members
from hewer.policies.scripted.navigation.voxel_map import best_tool
from hewer.policies.skills.course import Course, GivesUp, ahead_and_right
from hewer.policies.skills.goals import Goal
from hewer.policies.skills.memory.spatial import Cue
from hewer.policies.visual.heads import Output, action_of, draw
from hewer.policies.visual.transformer import Memory, State, dense

OPTIONS = ("collect", "go_to", "explore", "return_home", "craft", "smelt", "place", "attack", "flee", "eat")
SKILLS = ("travel", "collect", "place", "reach", "attack")
_STATIONS = ("crafting_table", "furnace")
_BLOCKS_OF = {
    "log": members("log"),
    "dirt": ("dirt", "grass_block"),
    "sand": ("sand",),
    "cobblestone": ("stone", "cobblestone"),
    "coal": ("coal_ore",),
    "iron_ore": ("iron_ore",),
    "gold_ore": ("gold_ore",),
    "diamond": ("diamond_ore",),
    **{station: (station,) for station in _STATIONS},
}
_MONSTERS = ("zombie", "skeleton", "creeper", "spider")
_ANIMALS = ("cow", "pig", "sheep", "chicken")
_MOBS_OF = {"monster": _MONSTERS, "animal": _ANIMALS, **{mob: (mob,) for mob in (*_MONSTERS, *_ANIMALS)}}
TARGETS = ("none", *_BLOCKS_OF, *_MOBS_OF)
_PHASE_ENDS = tuple(accumulate((25, 25, 30, 45, 40, 30, 20, 80, 80, 120, 120)))
"""Being stalled is shown on a coarse dial that goes round. In each phase, a policy tries another way out."""
_FEATURES = 20 + len(_PHASE_ENDS)
_PATCH, _SPOTS, _MIDDLE, _CROSSHAIR, _RANK = 4, 4, 4, 6, 24
_BUTTON_CHOICES, _CAMERA_BINS = 8641, 11


def features(now: Percept, way: Vec, stalled: int) -> np.ndarray:
    """The numbers that a policy is given beside the frame. They come from the HUD alone."""
    ahead, right = ahead_and_right(now, way[0] - now.x, way[2] - now.z)
    turn = math.atan2(right, ahead)
    speed = ahead_and_right(now, now.moved[0], now.moved[2])
    to_centre = ahead_and_right(now, 0.5 - now.x % 1 - now.moved[0], 0.5 - now.z % 1 - now.moved[2])
    row = np.zeros(_FEATURES, np.float32)
    row[:20] = (
        *(now.pitch / 45, math.tanh((now.pitch - 15) / 6), math.tanh((now.pitch - 80) / 6)),
        *(5 * speed[0], 5 * speed[1], 3 * now.moved[1], math.exp(-20 * math.hypot(*speed))),
        *(now.on_ground, now.in_water, now.charge, blocks.CUBE[items.PLACES[ITEM[now.held]]]),
        *(math.sin(turn), math.cos(turn), math.tanh(6 * turn), turn / 2),
        *(math.exp(-math.hypot(ahead, right) / 5), math.tanh((way[1] - now.y) / 4)),
        *(3 * to_centre[0], 3 * to_centre[1], now.air < 150),
    )
    row[20 + bisect(_PHASE_ENDS, stalled % _PHASE_ENDS[-1])] = 2
    return row


def _id_traits() -> Tensor:
    """For each target and each value of `ids`: what that thing is, in place of a colour."""
    dropped = np.arange(256) == blocks.FIRST_ENTITY + ENTITY["item"]
    tables = []
    for target in TARGETS:
        wanted = blocks.any_of(*_BLOCKS_OF.get(target, ())).copy()
        wanted[[blocks.FIRST_ENTITY + ENTITY[mob] for mob in _MOBS_OF.get(target, ())]] = True
        tables.append(np.stack((wanted, blocks.SOLID, blocks.LEAVES, blocks.LOG, blocks.FLUID, dropped), 1))
    return torch.tensor(np.array(tables), dtype=torch.float32)


def _centre(images: Tensor, side: int) -> Tensor:
    margin = (images.shape[1] - side) // 2
    return images[:, margin : margin + side, margin : margin + side]


class _Stem(nn.Module):
    """A frame, a skill, a target and the features, as one vector."""

    def __init__(self, obs: str, size: int, wide: int, width: int) -> None:
        super().__init__()
        self.obs = obs
        side = size // _PATCH
        across = torch.linspace(-2, 2, side)
        self.register_buffer("traits", _id_traits(), persistent=False)
        self.register_buffer("grid", torch.cartesian_prod(across, across), persistent=False)
        colours = 3 if obs == "pixels" else 7
        self.patches = nn.Conv2d(colours, wide, _PATCH, _PATCH)
        self.mix = nn.Conv2d(wide, wide, 3, padding=1)
        self.targets = nn.Embedding(len(TARGETS), 3 * wide)
        self.skills = nn.Embedding(len(SKILLS), wide)
        self.maps = nn.Linear(wide, 2 + _SPOTS)
        self.pull = nn.Parameter(torch.zeros(side**2, _SPOTS))
        wider = 3 * wide // 2
        self.down = nn.Sequential(
            nn.Conv2d(wide, wider, 3, 2, 1), nn.ReLU(), nn.Conv2d(wider, 2 * wide, 3, 2, 1), nn.ReLU()
        )
        seen = 2 * wide * (side // 4) ** 2 + _MIDDLE**2 * wide + _CROSSHAIR**2 * colours + _SPOTS * (2 + wide)
        self.sight = nn.Linear(seen, width)
        self.hud = nn.Linear(_FEATURES + 2 * wide, width)
        self.join = dense(2 * width, width)

    def _colours(self, image: Tensor, target: int) -> Tensor:
        if self.obs == "pixels":
            return 0.3 * image.float().sqrt() - 2.4
        return torch.cat((self.get_buffer("traits")[target][image[..., 0].long()], 30 / (image[..., 1:] + 8.0)), -1)

    def forward(self, image: Tensor, skill: int, target: int, hud: Tensor) -> Tensor:
        gain, shift, meaning = self.targets.weight[target].chunk(3)
        x = self._colours(image[None], target)
        cells = self.patches(x.permute(0, 3, 1, 2)).relu()
        cells = (shift[:, None, None] + self.mix(cells) * (1 + gain[:, None, None]) + cells).relu()
        rows = cells.permute(0, 2, 3, 1)
        maps = self.maps(rows.flatten(1, 2))
        attention = (maps[..., 2:] + maps[..., :1].clamp(max=1) + self.pull).mT.softmax(-1)
        points = torch.cat((attention @ self.get_buffer("grid"), attention @ rows.flatten(1, 2)), -1)
        parts = self.down(cells).permute(0, 2, 3, 1), _centre(rows, _MIDDLE), _centre(x, _CROSSHAIR), points
        seen = self.sight(torch.cat([part.flatten() for part in parts])).relu()
        told = self.hud(torch.cat((hud, self.skills.weight[skill], meaning))).relu()
        return self.join(torch.cat((seen, 2 * told))[None, None])


def _parts() -> tuple[np.ndarray, np.ndarray]:
    """What each choice of the two heads is made of: its keys and whether the camera moves; its pitch and its yaw."""
    choices = np.arange(_BUTTON_CHOICES)
    rows = np.empty((_BUTTON_CHOICES, 6))
    CODECS["vpt"].decode(np.stack((choices, choices * 0), 1), rows)
    pressed = np.column_stack((rows[:, :1].astype(int) >> np.arange(len(BUTTONS)) & 1, choices % 2))
    bins = np.eye(_CAMERA_BINS)[np.stack(divmod(np.arange(_CAMERA_BINS**2), _CAMERA_BINS), 1)]
    return pressed, bins.reshape(-1, 2 * _CAMERA_BINS)


class _Head(nn.Module):
    """A choice's logit is the sum of its parts' logits, plus a low-rank term for how the parts go together."""

    def __init__(self, width: int, parts: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("parts", torch.tensor(parts, dtype=torch.float32), persistent=False)
        self.layer = nn.Linear(width, parts.shape[1] + _RANK)
        self.together = nn.Parameter(torch.zeros(len(parts), _RANK))

    def forward(self, latent: Tensor) -> Tensor:
        logits = self.layer(latent)
        alone = logits[..., :-_RANK] @ self.get_buffer("parts").T
        return (alone + logits[..., -_RANK:] @ self.together.T).log_softmax(-1)


class Version1Policy(nn.Module):
    """The network. Its arguments are the `shape` of a file's card.

    Attributes:
        obs: What it sees: `pixels`, or the `ids` and `depth` images of `visible`.
        size: The side of its square frames.
    """

    def __init__(
        self,
        obs: str = "pixels",
        size: int = 64,
        channels: int = 32,
        width: int = 256,
        depth: int = 1,
        window: int = 4,
        hud: bool = True,
    ) -> None:
        super().__init__()
        self.obs = obs
        self.size = size
        self._reads_hud = hud
        self.stem = _Stem(obs, size, channels, width)
        self.memory = Memory(width, depth, 4, window, 2)
        self.norm = nn.LayerNorm(width)
        self.value = nn.Linear(width, 1)
        self.buttons, self.camera = (_Head(width, parts) for parts in _parts())

    def forward(self, image: Tensor, skill: int, target: int, hud: Tensor, state: State) -> tuple[Output, State]:
        """The output for one tick of one episode, and the memory after it."""
        seen = self.stem(image, skill, target, hud * self._reads_hud)
        x, state = self.memory(seen, torch.zeros(1, 1, dtype=torch.bool), state)
        latent = self.norm(x)
        return Output(self.buttons(latent), self.camera(latent), self.value(latent).squeeze(-1)), state


def _needed_for(option: Option) -> list[str] | None:
    """The skill and target that an option cannot do without."""
    if isinstance(option, Collect | Place):
        return [option.name, option.item]
    if isinstance(option, Attack):
        return ["attack", option.target or "monster"]
    return None if isinstance(option, Craft | Smelt | Eat) else ["travel", "none"]


def _target_of(goal: Goal) -> str | None:
    """The narrowest target that covers a goal's."""
    if goal.verb == "place":
        return goal.item
    kinds = _MOBS_OF if goal.verb == "attack" else _BLOCKS_OF
    covering = [target for target in kinds if set(goal.target) & set(kinds[target])]
    return max(covering, key=lambda name: (len(set(goal.target) & set(kinds[name])), -len(kinds[name])), default=None)


def _item_for(now: Percept, skill: str, target: str) -> str | None:
    """What the policy was taught with in its hand."""
    if skill == "collect":
        return best_tool(now, blocks.BLOCK[_BLOCKS_OF[target][0]])
    if skill == "attack":
        weapons = DATA["attack"]
        return max(weapons.keys() & now.inventory, key=lambda item: (weapons[item]["damage"], item), default=None)
    return {"travel": "dirt", "place": target}.get(skill)


class Version1Player:
    """Pursues goals with a `Version1Policy`, for one episode at a time. Many players can share a policy.

    Args:
        policy: The network.
        card: The card of its file.
        temperature: How freely it draws its actions. At 0 it always takes the likeliest.
    """

    def __init__(self, policy: Version1Policy, card: Mapping[str, Any], temperature: float) -> None:
        self._policy = policy
        self._practised = card.get("practised")
        self._temperature = temperature

    def cannot(self, option: Option) -> str | None:
        """Why it could not do an option in any state, or None."""
        if option.name not in OPTIONS:
            return f"a policy of version 1 cannot {option.name}"
        if isinstance(option, Collect) and option.item not in _BLOCKS_OF:
            return f"it collects only {', '.join(_BLOCKS_OF)}"
        if isinstance(option, Place) and (option.item not in _STATIONS or option.cell):
            return f"it places only a {' or a '.join(_STATIONS)}, and not in a given cell"
        if isinstance(option, Attack) and option.id:
            return "it cannot tell one mob from another by its id"
        if isinstance(option, TravellingOption) and option.spare:
            return "it cannot spare blocks"
        needed = _needed_for(option)
        if needed and self._practised is not None and needed not in self._practised:
            return f"its policy was never trained to {' '.join(needed).removesuffix(' none')}"
        return None

    def reset(self, mission: Mission) -> None:
        """Begin an episode."""
        self._course = Course(mission)
        self._state = self._policy.memory.initial_state(1)
        self._draws = np.random.default_rng(mission.seed)
        self._target: str | None = None

    def _skill_for(self, goal: Goal) -> tuple[str, str]:
        """A goal with no target, which is to see what was placed or to fetch what fell, keeps the one before."""
        if self._course.travelling:
            return "travel", "none"
        if goal.target or goal.verb == "place":
            self._target = _target_of(goal)
        if self._target is None or (goal.verb == "pick_up" and not goal.pointer):
            raise GivesUp(f"a policy of version 1 cannot {goal}")
        if self._target in _MOBS_OF:
            return "attack", self._target
        return {"place": "place", "go": "reach", "use": "reach", "look": "reach"}.get(
            goal.verb, "collect"
        ), self._target

    def act(self, now: Percept, cue: Cue) -> Action:
        """The action for a tick that falls to the policy.

        Raises:
            GivesUp: To give the goal up. `SkillController.act` catches it.
        """
        goal = cue.goal
        if goal.verb == "wait":
            return NOOP
        if goal.verb == "eat":
            return _taking(now, goal.item) or Action(keys.USE | keys.SNEAK)
        self._course.follow(now, goal)
        skill, target = self._skill_for(goal)
        return _taking(now, _item_for(now, skill, target)) or self._decide(now, skill, target)

    @torch.inference_mode()
    def _decide(self, now: Percept, skill: str, target: str) -> Action:
        obs = now.obs
        image = obs["pov"] if self._policy.obs == "pixels" else np.concatenate((obs["ids"], obs["depth"]), -1)
        hud = torch.from_numpy(features(now, self._course.way, self._course.stalled))
        out, self._state = self._policy(
            torch.tensor(image), SKILLS.index(skill), TARGETS.index(target), hud, self._state
        )
        return action_of(draw(out, self._draws, self._temperature)[0])


def _taking(now: Percept, item: str | None) -> Action | None:
    """The command that takes an item in hand, if one is called for."""
    return Action(verb=keys.EQUIP, item=ITEM[item]) if item and now.count(item) and now.held != item else None
