"""Every name that a released page or example has shown can still be imported from where it was shown."""

import pkgutil

import pytest

SHOWN = {
    "hewer": "make_agent TASK_NAMES HewerError",
    "hewer.agent": "OptionEnv",
    "hewer.core.action": "Action FORWARD JUMP",
    "hewer.core.blocks": "NAMES",
    "hewer.core.errors": "SetupError",
    "hewer.core.mission": "Mission",
    "hewer.core.observation": "block_grid",
    "hewer.core.options": "OptionFailed Collect GoTo Explore ReturnHome Craft Smelt Place Attack Flee Eat Shelter Use "
    "Give Deposit Withdraw Build",
    "hewer.core.percept": "Percept",
    "hewer.core.roles": "Planner Controller",
    "hewer.core.rules": "ITEMS ENTITIES BIOMES VERSION",
    "hewer.envs.replay": "Replay Playback",
    "hewer.envs.sb3": "HewerVecEnv",
    "hewer.envs.tasks": "Task TASKS",
    "hewer.envs.team": "TeamEnv",
    "hewer.eval.evaluate": "evaluate",
    "hewer.eval.explore": "explore load_exploration",
    "hewer.eval.runner": "run_episode",
    "hewer.eval.study": "compare load_study",
    "hewer.lifelong.mind": "Mind",
    "hewer.llm.model": "Model",
    "hewer.llm.scripted": "ScriptedModel",
    "hewer.policies.skills": "",
    "hewer.policies.visual": "VPTPolicy VPTActor load_released",
    "hewer.train.goals": "",
    "hewer.train.plain": "load_plain",
    "hewer.world.truth": "Truth",
    "hewer.wrappers": "Record NoisyState ActionDelay ObservationDelay",
}


@pytest.mark.slow
@pytest.mark.parametrize("module", SHOWN)
def test_it_is_still_there(module):
    found = pkgutil.resolve_name(module)
    assert [name for name in SHOWN[module].split() if not hasattr(found, name)] == []
