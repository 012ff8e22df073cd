"""Fine-tuning, on a tiny network with SmolLM2's vocabulary."""

import json
import random
import re

import pytest

from hewer.core.errors import HewerError
from hewer.core.names import spoken
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.runner import Result
from hewer.llm import weights
from hewer.llm.embedded import EmbeddedModel
from hewer.llm.model import Phrase, Request
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT
from hewer.train import goals
from hewer.train.llm.decision_dataset import balanced, read_examples
from hewer.train.stages import load_training, run_training


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = transformers.AutoTokenizer.from_pretrained(weights.DEFAULT_MODEL)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=2, initializer_range=0.2, **shape)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def decision(situation, item, by="rules", status="succeeded", verdict=True):
    request = {"option": "collect", "item": item, "n": 1}
    row = {"option": f"collect({item}, 1)", "request": request, "status": status, "ticks": 5, "verdict": verdict}
    return row | {"by": by, "situation": situation}


def write_run(path, *episodes):
    path.mkdir()
    for seed, (success, decisions) in enumerate(episodes):
        EpisodeFolder(path).add(Instance(seed), Result(seed, success, decisions=decisions), {"condition": "test"})
    return path


def test_only_successes_are_kept_and_each_says_whose_it_was(tmp_path):
    won = [
        decision("a", "log"),
        decision("b", "dirt", by="model"),
        decision("c", "sand", by="fallback: rules"),
        *(decision("no", "log", by=by) for by in ("random", "slip", "fallback: random")),
        decision("no", "log", status="failed"),
        decision("no", "log", verdict=False),
    ]
    found = list(read_examples(write_run(tmp_path / "run", (True, won), (False, [decision("no", "log")]))))
    assert [example[:3] for example in found] == [
        ("a", "collect log 1", "rules"),
        ("b", "collect dirt 1", "model"),
        ("c", "collect sand 1", "rules"),
    ]
    assert sorted(balanced(found * 3, 10, 0)) == found


@pytest.mark.slow
@pytest.mark.network
def test_packing_changes_no_loss(tiny):
    import torch

    from hewer.train.llm.packed_batch import Row, answer_losses, use_packing

    network, _ = weights.load(tiny)
    pairs = [([5, 6, 7, 8, 9], [10, 11]), ([5, 6, 20], [21, 22, 23]), ([5, 6, 7, 30], [31])]
    alone = [
        -network(torch.tensor([p + a])).logits[0, len(p) - 1 : -1].log_softmax(-1)[range(len(a)), a] for p, a in pairs
    ]
    use_packing(network)
    rows = [Row(p + a, range(len(p), len(p + a))) for p, a in pairs]
    assert torch.allclose(answer_losses(network, rows)[0], torch.cat(alone), atol=1e-4)


class Killed(Exception):
    pass


@pytest.mark.slow
@pytest.mark.network
def test_it_learns_and_resumes_exactly(tiny, tmp_path, monkeypatch):
    rows = [decision(f"Goal: {n} {item}", item) for n in range(8) for item in ("dirt", "sand")]
    run = write_run(tmp_path / "run", (True, rows))
    sets = [f"runs=[{run}]", "lessons=0", f"model={tiny}", "epochs=30", "batch=8", "learning_rate=0.03"]
    stage, settings = load_training("lora", sets)
    assert run_training(stage, settings, tmp_path / "whole")["decisions_by"] == {"rules": 16}
    model = EmbeddedModel(tiny, adapter=tmp_path / "whole")
    for item in ("dirt", "sand"):
        messages = [{"role": "system", "content": FIRST_PROMPT.system}, {"role": "user", "content": f"Goal: 3 {item}"}]
        phrases = [Phrase(f"collect {name}", ((1, 5),)) for name in ("log", "dirt", "sand")]
        assert model.ask(Request(messages, None, phrases)).text == f"collect {item} 1"

    def kill(stage, done, total):
        if done == 54:
            raise Killed

    monkeypatch.setattr("hewer.train.llm.tuner._SAVE_SECONDS", 0)
    with pytest.raises(Killed):
        run_training(stage, settings, tmp_path / "parts", kill)
    with pytest.raises(HewerError, match="other settings"):
        run_training(*load_training("lora", [*sets, "batch=4"]), tmp_path / "parts")
    run_training(stage, settings, tmp_path / "parts")
    for name in ("adapter/adapter_model.safetensors", "curves.jsonl"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.slow
@pytest.mark.network
def test_lessons_come_from_the_rule_planner_on_training_seeds(tiny, tmp_path):
    run_training(*load_training("lora", ["lessons=4", "workers=1", f"model={tiny}"]), tmp_path)
    examples = [json.loads(line) for line in (tmp_path / "examples.jsonl").read_text().splitlines()]
    assert {example["by"] for example in examples} == {"rules"} and min(e["seed"] for e in examples) >= 1_000_000
    assert {"done", "craft"} <= {example["answer"].split()[0] for example in examples}


def test_no_lesson_has_a_held_out_wording_item_or_count():
    rng = random.Random(0)
    drawn = [draw(rng)[1] for _ in range(3000) for draw in (goals.draw_task, goals.draw_varied_task)]
    wanted = [task.get("items") or {task.get("item"): task.get("count", task.get("logs"))} for task in drawn]
    assert not goals.HELD_OUT_ITEMS & {item for items in wanted for item in items}
    assert not set(goals.HELD_OUT_COUNTS) & {n for items in wanted for n in items.values()}
    known = {word for task in drawn for word in re.findall(r"[a-z']+", task.get("goal", "").lower())}
    for text, item, n, _ in goals.HELD_OUT:
        assert item in goals.HELD_OUT_ITEMS or n in goals.HELD_OUT_COUNTS
        own = tuple(word[:4] for word in spoken(item).split())
        assert [word for word in re.findall(r"[a-z']+", text.lower()) if word not in known and not word.startswith(own)]


def test_there_must_be_something_to_learn_from(tmp_path):
    with pytest.raises(HewerError, match="nothing to learn from"):
        run_training(*load_training("lora", ["lessons=0"]), tmp_path / "a")
    with pytest.raises(HewerError, match="not a run's folder"):
        run_training(*load_training("lora", [f"runs=[{tmp_path}]"]), tmp_path / "b")


@pytest.mark.slow
@pytest.mark.network
def test_whole_episodes_make_an_adapter_that_the_planner_speaks_shorthand_with(tiny, tmp_path):
    from hewer.planners.llm.planner import LLMPlanner
    from hewer.train.llm.play.lessons import Lesson
    from hewer.train.llm.play.stage import encode

    sets = ["lessons=3", "kept_back=1", "workers=1", f"model={tiny}", "start_from=null", "frozen_layers=1"]
    figures = run_training(*load_training("lora-play", sets), tmp_path)
    assert sum(figures["episodes_of"].values()) == 3 and len(figures["agrees_on_kept_back"]) == 1
    planner = LLMPlanner(model=tiny, adapter=tmp_path)
    assert planner.converses and not planner.assists

    _, vocabulary = weights.load(tiny)
    for line in (tmp_path / "examples.jsonl").read_text().splitlines():
        lesson = Lesson(**json.loads(line))
        row = encode(lesson, vocabulary).row
        calls = "".join(lesson.messages[at]["content"] for at in lesson.taught)
        assert vocabulary.text([row.tokens[at] for at in row.asked]) == calls
