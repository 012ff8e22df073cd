"""The TRL environment, with the real trainer."""

import importlib.util
import itertools
import json
import re
from pathlib import Path

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from transformers.utils import get_json_schema

import hewer
from hewer.core.errors import HewerError
from hewer.eval.loading import load_config
from hewer.eval.reports.rebuild import rebuild_report
from hewer.integrations.trl_env import EnvironmentFactory
from tests.integrations.sticks import task_file


def factory_of(folder, seeds="1000000:1000002", task=(), **settings):
    return EnvironmentFactory(load_config(task_file(folder, **dict(task)), [f"seeds={seeds}"]), **settings)


def as_a_docstring_has_it(tool):
    parameters = {key: value for key, value in tool["parameters"].items() if value != []}
    for schema in parameters["properties"].values():
        if "description" in schema.get("items", {}):
            schema["description"] += " " + schema["items"].pop("description")
        for part, bound in itertools.product((schema, schema.get("items", {})), ("minimum", "maximum")):
            part.pop(bound, None)
    return tool | {"parameters": parameters}


def small_tokenizer(folder):
    """It has no chat template, so the example gives it one."""
    environment = factory_of(folder)()
    state = environment.reset(seed=1_000_000)
    words = ByteLevelBPETokenizer()
    text = [state, environment.env.instructions(), json.dumps(environment.env.tools)]
    words.train_from_iterator(text, 1500, 1, show_progress=False, special_tokens=["<|im_start|>", "<|im_end|>"])
    words.save(str(folder / "words.json"))
    return PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "words.json"), eos_token="<|im_end|>", pad_token="<|im_end|>"
    )


def test_transformers_reads_the_text_interfaces_own_tools_from_the_methods(tmp_path):
    environment = factory_of(tmp_path)()
    environment.reset(seed=1_000_000)
    for tool in environment.env.tools:
        assert get_json_schema(getattr(environment, tool["name"]))["function"] == as_a_docstring_has_it(tool)


def test_the_reward_is_the_worlds_and_a_fault_is_not_trained_on(tmp_path, monkeypatch):
    both = {"success": {"all": [{"holds": {"item": "stick"}}, {"holds": {"item": "diamond"}}]}}
    factory = factory_of(tmp_path, task=both, progress_reward=0.5)
    environment = factory()
    assert environment.reset(**factory.dataset()[1]).startswith("Goal: Make sticks.")
    assert environment.get_reward() == 0
    with pytest.raises(HewerError, match="did you mean 'stick'"):
        environment.craft(item="stik")
    assert "4 stick" in environment.craft(item="stick") and environment.get_reward() == 0.25
    monkeypatch.setattr(environment.env, "step", lambda _: 1 / 0)
    for call in (environment.observe, environment.get_reward):
        with pytest.raises(ZeroDivisionError):
            call()


def test_bad_settings_are_refused(tmp_path):
    with pytest.raises(HewerError, match="train on seeds from 1,000,000 up"):
        factory_of(tmp_path, "0:5").dataset()
    with pytest.raises(HewerError, match="did you mean 'craft'"):
        factory_of(tmp_path, tools=["crft"])
    with pytest.raises(HewerError, match="progress_reward"):
        factory_of(tmp_path, progress_reward=2)


def test_the_example_trains_on_wins_and_writes_a_run_folder(tmp_path, monkeypatch):
    """The weights are tiny and random, so a script samples for them: it wins every other rollout."""
    tokenizer = small_tokenizer(tmp_path)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=8192, **sizes))
    model.save_pretrained(tmp_path / "tiny")
    tokenizer.save_pretrained(tmp_path / "tiny")
    tries = itertools.cycle([True, False])
    prompts = []

    def reply(prompt):
        prompts.append(prompt)
        goal = prompt.rpartition("Goal: ")[2]
        if "<tool_response>" in goal or not next(tries):
            return "I will stop here."
        cell = dict(zip("xyz", map(int, re.findall(r"-?\d+", goal)), strict=False))
        call = {"name": "use", "arguments": cell}
        if "torch" in goal.splitlines()[0]:
            call = {"name": "place", "arguments": cell | {"item": "torch"}}
        if re.search(r"(?i)^(please )?(break|mine|dig)", goal):
            call["name"] = "dig"
        return f"<tool_call>\n{json.dumps(call)}\n</tool_call>"

    def generate(self, input_ids, **_):
        texts = [reply(prompt) + tokenizer.eos_token for prompt in tokenizer.batch_decode(input_ids)]
        return torch.cat([input_ids, tokenizer(texts, padding=True, return_tensors="pt")["input_ids"]], dim=1)

    monkeypatch.setattr(LlamaForCausalLM, "generate", generate)
    spec = importlib.util.spec_from_file_location("grpo", Path(hewer.__file__).parent.parent / "examples/grpo.py")
    example = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(example)
    flags = ["--model", tmp_path / "tiny", "--steps", 2, "--rollouts", 2, "--seeds", "1000000:1000002"]
    trainer = example.main(list(map(str, [*flags, "--out", tmp_path / "out"])))

    steps = trainer.state.log_history[:2]
    assert max(step["rewards/Hewer/mean"] for step in steps) == 0.5 and max(step["grad_norm"] for step in steps) > 0
    assert not torch.equal(trainer.model.lm_head.weight.cpu(), model.lm_head.weight)
    assert '"arguments": {"x": 2, "y": 64, "z": 7}' in prompts[0] and any("you won." in one for one in prompts)
    run = hewer.read_run(tmp_path / "out/score")
    assert [episode.success for episode in run.episodes] == [True, False] and run.summary["score"] == 50
    assert run.episodes[0].planner.endswith("after 2 steps of GRPO through TRL")
    assert run.episodes[0].assists == ["only these tools: attack, dig, place, use", "examples in the prompt"]
    assert rebuild_report(tmp_path / "out/score")[1].successes == 1

    (factory,) = trainer.environment_factories.values()
    with pytest.raises(HewerError, match="already holds episodes"):
        factory.evaluate(trainer, tmp_path / "out/score", "again")
    trainer.num_generations_eval = 2
    repeated = factory.evaluate(trainer, tmp_path / "twice", "twice", "1000000:1000001")
    assert [(row["repeat"], row["success"]) for row in repeated.episodes] == [(0, True), (1, False)]
