import pytest

from hewer.core.errors import HewerError
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner
from hewer.eval.study import load_study
from hewer.eval.study.config import PRESETS
from hewer.eval.study.interfaces import interface_of, unmatched
from tests.llm.fake_server import FakeServer

PLAIN = """
env: {id: treechop, obs: state}
varies: controller
conditions:
  A:
  B: {agent.controller: {kind: scripted, node_budget: 400}}
"""


@pytest.fixture
def study(tmp_path):
    def load(*sets, text=PLAIN):
        (tmp_path / "mine.yaml").write_bytes(text.encode())
        return load_study(str(tmp_path / "mine.yaml"), sets)

    return load


def differences(study):
    trials = [EpisodeRunner(arm.config) for arm in study.arms.values()]
    return list(unmatched(*(interface_of(runner, runner.new_agent()) for runner in trials), study.pairs[0].varies))


@pytest.mark.parametrize("name", PRESETS)
def test_each_shipped_study_is_well_formed(name):
    study = load_study(name)
    assert study.question and study.pairs and (len(study.seed_range) >= 50 or study.suite)
    with pytest.raises(HewerError, match="hewer compare"):
        load_config(str(PRESETS[name]))


def test_a_sweep_compares_each_value_with_the_first_of_its_own_series():
    study = load_study("handover")
    assert len(study.arms) == 32 and len(study.pairs) == 28
    assert study.pairs[-1].name == "noisy night, 20 s against noisy night, 0.05 s"
    config = study.arms["noisy night, 2 s"].config
    assert config.agent.controller == {"kind": "slowed", "controller": "scripted", "seconds": 2}
    assert config.noise and config.env.time == 15000 and study.arms["day, 2 s"].config.noise is None


def test_a_file_as_windows_saves_it_gives_the_same_study(study):
    typed = "\ufeff" + PLAIN.replace("varies: controller", "varies:  Controller ").replace("\n", "\r\n")
    assert study(text=typed).arms == study().arms and study(text=typed).pairs == study().pairs


@pytest.mark.parametrize(
    ("change", "factor"),
    [
        ("env.obs=visible", "observations"),
        ("noise=true", "observations"),
        ("env.actions=minerl", "actions"),
        ("env.logs=3", "task"),
        ("env.start={time: 6000}", "task"),
        ("delay.action=2", "delay"),
        ("clock=charged", "clock"),
        ("agent.safety.brake=false", "safety"),
        ("agent.planner=random", "planner"),
        ("timeout=5", "timeout"),
        ("agent.controller={kind: slowed, controller: scripted, seconds: 1}", "rate"),
    ],
)
def test_any_other_difference_unmatches_a_comparison(study, change, factor):
    assert differences(study(f"conditions.A.{change}")) == [factor]


def test_other_spellings_of_the_same_thing_still_match(study):
    same = ("env.logs=64", "env.obs=State", "agent.planner={kind: Rules}", "agent.safety.brake=true", "env.size=128")
    assert differences(study(*(f"conditions.A.{change}" for change in same))) == []


def test_an_assist_is_a_difference_even_where_the_planner_is_meant_to_vary(study):
    with FakeServer() as server:
        model = f"kind: llm, base_url: '{server.url}', model: m"
        text = f"env: {{id: treechop}}\nvaries: planner\nconditions:\n  A: {{agent.planner: {{{model}}}}}\n"
        assert differences(study(text=f"{text}  B: {{agent.planner: {{{model}, hint: true}}}}")) == ["assists"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("varies=null", "say which factor varies"),
        ("varies=controler", "did you mean 'controller'"),
        ("endpoint=sucess", "did you mean 'success'"),
        ("margin=10", "margin"),
        ("conditions={A: null}", "from 2 to"),
        ("conditions={a: null, A: null}", "a name of its own"),
        ("conditions={'..': null, A: null}", "a name of its own"),
        ("conditions.A.seeds=0:3", "same for all conditions"),
        ("conditions.A.controller=visual", "condition 'A'.*agent.controller"),
        ("conditions.A.development_hours=-1", "development_hours"),
        ("comparisons=[{baseline: a, candidate: C}]", "unknown condition"),
        ("comparisons=[{baseline: a, candidate: A}]", "twice"),
        ("videos=[77]", "world 77"),
        ("version=2", "upgrade"),
    ],
)
def test_a_bad_study_gets_one_line(study, change, message):
    with pytest.raises(HewerError, match=message):
        study(change)


def test_a_runs_config_is_not_a_study(study):
    with pytest.raises(HewerError, match="hewer eval"):
        study(text="env: {id: harvest}")


def test_a_study_from_a_file_cannot_send_a_key_unasked(tmp_path):
    path = tmp_path / "study.yaml"
    with FakeServer() as server:
        planner = f"{{kind: llm, model: m, base_url: '{server.url}', api_key_env: MY_KEY}}"
        conditions = f"{{a: {{}}, b: {{agent.planner: {planner}}}}}"
        path.write_text(f"env: {{id: treechop}}\nvaries: planner\nconditions: {conditions}")
        with pytest.raises(HewerError, match="HEWER_KEYS"):
            load_study(str(path))


CROSS = """
suite: {families: [aim], levels: [1]}
cross:
  planner: {solver: solver, brief: {kind: random, decisions: 1}}
  controller: [scripted, visual]
  observations: [visible, pixels]
  exclude: [{Controller: scripted, observations: Pixels}]
"""


def test_a_cross_compares_the_conditions_that_differ_in_one_factor(study):
    crossed = study(text=CROSS)
    assert len(crossed.arms) == 6
    assert crossed.arms["brief, visual, pixels"].config.agent.planner == {"kind": "random", "decisions": 1}
    varied = {(pair.baseline, pair.candidate): pair.varies.split(",")[0] for pair in crossed.pairs}
    assert list(varied.values()) == ["planner"] * 3 + ["controller"] * 2 + ["observations"] * 2
    assert varied["brief, visual, visible", "brief, visual, pixels"] == "observations"
    assert type(crossed).parse(crossed.model_dump(mode="json")).pairs == crossed.pairs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("cross.exclude=[{controller: scriptd}]", "did you mean 'scripted'"),
        ("cross.exclude=[{clock: paused}]", "unknown crossed factor"),
        ("cross.planner=[{kind: llm}]", "a name"),
        ("conditions={a: null}", "not both"),
        ("attribution={planning: {baseline: a}}", "hewer attribute"),
    ],
)
def test_a_bad_cross_gets_one_line(study, change, message):
    with pytest.raises(HewerError, match=message):
        study(change, text=CROSS)
