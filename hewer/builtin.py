"""Registers Hewer's own parts, as a user's would be, and then those of installed packages. It imports none of them."""

import warnings
from importlib.metadata import entry_points

import gymnasium

from hewer.core.errors import HewerError
from hewer.core.registry import BACKENDS, CONTROLLERS, OPTIONS, PLANNERS, REGISTRIES, STAGES, TASKS

_ENVS = ("hewer.envs.factory:make_env", "hewer.envs.vector:HewerVectorEnv")
_ENVS_OF = {"Option": ("hewer.envs.controller_env:make_env", "hewer.envs.controller_env:make_batch")}
"""The entry points of a task's single env and of its batch."""


def _register_env(name: str, task: str) -> None:
    single, batch = _ENVS_OF.get(name, _ENVS)
    gymnasium.register(
        f"hewer/{name}-v0",
        entry_point=single,
        vector_entry_point=batch,
        kwargs={"task": task},
        # Gymnasium's wrappers would refuse a step after `restore`, and cost as much as a tick does.
        order_enforce=False,
        disable_env_checker=True,
    )


def _register_plugins() -> None:
    installed = entry_points()
    for registry in REGISTRIES:
        for plugin in installed.select(group=f"hewer.{registry.role}s"):
            try:
                registry.register(plugin.value, name=plugin.name)
            except HewerError as error:  # one package's mistake must not stop every program that imports Hewer
                warnings.warn(f"ignoring the entry point {plugin.value}: {error}", stacklevel=1)


_register_env("Task", "Sandbox")  # for any task, given as `task=`
TASKS.on_register.append(lambda name: _register_env(name, name))
TASKS.register("hewer.envs.tasks.obtain:Treechop", name="Treechop")
TASKS.register("hewer.envs.tasks.navigate:Navigate", name="Navigate")
TASKS.register("hewer.envs.tasks.harvest:Harvest", name="Harvest")
TASKS.register("hewer.envs.tasks.obtain:Obtain", name="Obtain")
TASKS.register("hewer.envs.tasks.obtain:ObtainDiamond", name="ObtainDiamond")
TASKS.register("hewer.envs.tasks.base:Survive", name="Survive")
TASKS.register("hewer.envs.tasks.base:Sandbox", name="Sandbox")
TASKS.register("hewer.envs.tasks.goal:Goal", name="Goal")
TASKS.register("hewer.envs.tasks.achievements:Achievements", name="Achievements")
TASKS.register("hewer.envs.tasks.option_task:OptionTask", name="Option")

OPTIONS.register("hewer.core.options.production:Collect", name="collect")
OPTIONS.register("hewer.core.options.motion:GoTo", name="go_to")
OPTIONS.register("hewer.core.options.motion:Explore", name="explore")
OPTIONS.register("hewer.core.options.motion:ReturnHome", name="return_home")
OPTIONS.register("hewer.core.options.production:Craft", name="craft")
OPTIONS.register("hewer.core.options.production:Smelt", name="smelt")
OPTIONS.register("hewer.core.options.building:Place", name="place")
OPTIONS.register("hewer.core.options.interaction:Attack", name="attack")
OPTIONS.register("hewer.core.options.motion:Flee", name="flee")
OPTIONS.register("hewer.core.options.eating:Eat", name="eat")
OPTIONS.register("hewer.core.options.shelter:Shelter", name="shelter")
OPTIONS.register("hewer.core.options.interaction:Use", name="use")
OPTIONS.register("hewer.core.options.inventory:Give", name="give")
OPTIONS.register("hewer.core.options.inventory:Deposit", name="deposit")
OPTIONS.register("hewer.core.options.inventory:Withdraw", name="withdraw")
OPTIONS.register("hewer.core.options.building:Build", name="build")
OPTIONS.register("hewer.core.options.digging:Dig", name="dig")
OPTIONS.register("hewer.core.options.inventory:Equip", name="equip")
OPTIONS.register("hewer.core.options.inventory:Drop", name="drop")
OPTIONS.register("hewer.core.options.look:Look", name="look")
OPTIONS.register("hewer.core.options.idle:Wait", name="wait")
OPTIONS.register("hewer.core.options.idle:Impossible", name="impossible")

PLANNERS.register("hewer.planners.rules:RulePlanner", name="rules")
PLANNERS.register("hewer.planners.random:RandomPlanner", name="random")
PLANNERS.register("hewer.planners.llm.planner:LLMPlanner", name="llm")
PLANNERS.register("hewer.planners.saycan:SayCanPlanner", name="saycan")
PLANNERS.register("hewer.planners.solver.planner:Solver", name="solver")
PLANNERS.register("hewer.planners.learned:LearnedPlanner", name="learned", extra="train")
PLANNERS.register("hewer.planners.given:GivenPlanner", name="given")

CONTROLLERS.register("hewer.policies.scripted.controller:ScriptedController", name="scripted")
CONTROLLERS.register("hewer.policies.skills.teacher.controller:ReactiveController", name="reactive")
CONTROLLERS.register("hewer.policies.visual.controller:VisualController", name="visual", extra="train")
CONTROLLERS.register("hewer.policies.visual.released:VPTController", name="vpt", extra="train")
CONTROLLERS.register("hewer.policies.trained.sb3:SB3Controller", name="sb3", extra="train")
CONTROLLERS.register("hewer.policies.trained.torch_module:TorchController", name="torch", extra="train")
CONTROLLERS.register("hewer.policies.mediated.controller:MediatedController", name="mediated")
CONTROLLERS.register("hewer.policies.rate_limited:SlowedController", name="slowed")
CONTROLLERS.register("hewer.policies.rate_limited:OpenLoopController", name="open_loop")
CONTROLLERS.register("hewer.policies.head:HeadController", name="head")
CONTROLLERS.register("hewer.policies.compound:MixedController", name="mixed")

BACKENDS.register("hewer.envs.backends.minerl:MineRL", name="minerl")
BACKENDS.register("hewer.envs.backends.mineflayer:Mineflayer", name="mineflayer")

STAGES.register("hewer.train.visual.idm:IDMStage", name="idm", extra="train")
STAGES.register("hewer.train.visual.eyes:EyesStage", name="eyes", extra="train")
STAGES.register("hewer.train.visual.bc:BCStage", name="bc", extra="train")
STAGES.register("hewer.train.visual.dagger:DaggerStage", name="dagger", extra="train")
STAGES.register("hewer.train.visual.ppo:PPOStage", name="ppo", extra="train")
STAGES.register("hewer.train.rl.stage:RLStage", name="rl", extra="train")
STAGES.register("hewer.train.llm.lora:LoraStage", name="lora", extra="llm")
STAGES.register("hewer.train.llm.play.stage:PlayStage", name="lora_play", extra="llm")

_register_plugins()
