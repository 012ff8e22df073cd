"""How each option is split into goals and inventory commands."""

from collections.abc import Callable
from typing import Any

from hewer.policies.skills.steps import building, gathering, handling, shelter, stations, travel
from hewer.policies.skills.steps.script import Script, Steps

STEPS: dict[str, Callable[[Script, Any], Steps[None]]] = {
    "collect": gathering.collect,
    "go_to": travel.go_to,
    "explore": travel.explore,
    "return_home": travel.return_home,
    "craft": stations.craft,
    "smelt": stations.smelt,
    "place": building.place,
    "attack": handling.attack,
    "flee": travel.flee,
    "eat": handling.eat,
    "shelter": shelter.shelter,
    "use": handling.use,
    "give": handling.give,
    "deposit": stations.deposit,
    "withdraw": stations.withdraw,
    "build": building.build,
    "dig": building.dig,
    "equip": handling.equip,
    "drop": handling.drop,
    "look": travel.look,
    "wait": handling.wait,
    "impossible": handling.impossible,
}
