"""Tunes a small language model with TRL's GRPO on one level-1 family of the suite, and then scores it.

It wants a GPU: on one CPU core, a step takes minutes.

pip install ".[trl]"
python examples/grpo.py --steps 200
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template, supports_tool_calling

from hewer.eval.loading import load_suite
from hewer.integrations.trl_env import Environment, EnvironmentFactory


def worked_example(goal: str, tool: str, **arguments: Any) -> list[dict[str, Any]]:
    call = {"type": "function", "function": {"name": tool, "arguments": arguments}}
    return [{"role": "user", "content": f"Goal: {goal}"}, {"role": "assistant", "content": "", "tool_calls": [call]}]


def option_worked(environments: list[Environment], **_: Any) -> list[float | None]:
    """A tenth for any option that the world confirms. A model that never wins would otherwise learn nothing."""
    return [0.1 if any(row["verdict"] for row in one.env.decisions) else 0.0 for one in environments]


def main(arguments: list[str] | None = None) -> GRPOTrainer:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rollouts", type=int, default=8, help="of one world, in each step")
    parser.add_argument("--seeds", default="0:20", help="the worlds to score it on afterwards")
    parser.add_argument("--out", type=Path, default=Path("runs/grpo"))
    flags = parser.parse_args(arguments)
    if (flags.out / "model").exists():
        parser.error(f"{flags.out} already holds a model; give another --out")

    # A model this small needs a short prompt, and to be shown what a call looks like.
    environments = EnvironmentFactory(
        load_suite("suite", ["suite.families=aim", "suite.levels=1", "seeds=1000000:1001000"]),
        tools=["attack", "dig", "place", "use"],
        examples=[
            *worked_example("Break the melon at (2, 64, 7).", "dig", x=2, y=64, z=7),
            *worked_example("Open the door at (-5, 66, 1).", "use", x=-5, y=66, z=1),
        ],
    )
    tokenizer = AutoTokenizer.from_pretrained(flags.model)
    if not supports_tool_calling(tokenizer):
        tokenizer.chat_template = qwen2_5_chat_template  # SmolLM2's has the same special tokens, but no tools

    settings = GRPOConfig(
        output_dir=str(flags.out / "checkpoints"),
        max_steps=flags.steps,
        learning_rate=1e-5,
        num_generations=flags.rollouts,
        per_device_train_batch_size=flags.rollouts,
        num_generations_eval=1,
        max_completion_length=512,
        max_tool_calling_iterations=2,
        logging_steps=1,
        save_strategy="no",
        bf16=torch.cuda.is_available(),
    )
    trainer = GRPOTrainer(
        flags.model,
        reward_funcs=[option_worked],  # beside the environment's own reward, which is 1 for a win
        args=settings,
        train_dataset=environments.dataset(),
        processing_class=tokenizer,
        environment_factory=environments,
    )
    trainer.train()
    trainer.save_model(str(flags.out / "model"))

    label = f"{flags.model} after {flags.steps} steps of GRPO"
    summary = environments.evaluate(trainer, flags.out / "score", label, flags.seeds)
    print(f"score {summary.rates['score']}; see {flags.out / 'score/report.html'}")
    return trainer


if __name__ == "__main__":
    main()
