"""PPO in one file, in the manner of CleanRL: PyTorch and Gymnasium's vector API, with no other library.

python examples/cleanrl_ppo.py --seed 0 --out runs/mine/0        # one run of the benchmark
python examples/cleanrl_ppo.py --env hewer/Treechop-v0 --max-ticks 600 --ticks 200000 --gamma 0.95 --steps 32
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from hewer.eval.achievements import BUDGET, EpisodeLog, score

parser = argparse.ArgumentParser()
parser.add_argument("--env", default="hewer/Achievements-v0")
parser.add_argument("--max-ticks", type=int, help="an episode's time limit, in place of the task's")
parser.add_argument("--ticks", type=int, default=BUDGET, help="the budget of training")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", help="a folder for the log of episodes")
parser.add_argument("--worlds", type=int, default=16)
parser.add_argument("--steps", type=int, default=128, help="steps in each world between updates")
parser.add_argument("--gamma", type=float, default=0.99)
args = parser.parse_args()
EPOCHS, MINIBATCHES, CLIP, GAE_LAMBDA, ENTROPY, LEARNING_RATE = 3, 4, 0.2, 0.9, 0.01, 2e-3

torch.manual_seed(args.seed)
torch.set_num_threads(1)
settings = {"max_ticks": args.max_ticks} if args.max_ticks else {}
log = EpisodeLog(args.out)
# With same_step, the step that ends an episode returns the first observation of the next.
envs = log.wrap(
    gym.make_vec(
        args.env, args.worlds, obs="compact", actions="discrete", repeat=4, autoreset_mode="same_step", **settings
    )
)


def network(outputs: int, scale: float) -> nn.Module:
    last = nn.Linear(64, outputs)
    nn.init.orthogonal_(last.weight, scale)
    nn.init.zeros_(last.bias)
    inputs = gym.spaces.flatdim(envs.single_observation_space)
    return nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), last)


actor = network(gym.spaces.flatdim(envs.single_action_space), 0.01)
critic = network(1, 1.0)
weights = [*actor.parameters(), *critic.parameters()]
optimizer = torch.optim.Adam(weights, LEARNING_RATE, eps=1e-5)
obs = torch.as_tensor(envs.reset(seed=1_000_000 + args.seed * args.worlds)[0])

while log.ticks < args.ticks:
    with torch.no_grad():
        rollout = []
        for _ in range(args.steps):
            policy = Categorical(logits=actor(obs))
            action = policy.sample()
            after, rewards, terminated, truncated, infos = envs.step(action.numpy())
            reward = torch.tensor(rewards, dtype=torch.float32)
            for i in np.flatnonzero(truncated & ~terminated):  # the time limit is no end of the world
                reward[i] += args.gamma * critic(torch.as_tensor(infos["final_obs"][i]))[0]
            going_on = torch.tensor(~(terminated | truncated), dtype=torch.float32)
            rollout.append((obs, action, policy.log_prob(action), reward, going_on))
            obs = torch.as_tensor(after)

        seen, chosen, old_log_probs, paid, goes_on = map(torch.stack, zip(*rollout, strict=True))
        values = critic(torch.cat([seen, obs[None]]))[..., 0]
        advantages = torch.zeros_like(values)
        for t in reversed(range(args.steps)):
            future = values[t + 1] + GAE_LAMBDA * advantages[t + 1]
            advantages[t] = paid[t] + args.gamma * goes_on[t] * future - values[t]
        samples = [part.flatten(0, 1) for part in (seen, chosen, old_log_probs, advantages[:-1], values[:-1])]

    for _ in range(EPOCHS):
        for picked in torch.randperm(args.steps * args.worlds).chunk(MINIBATCHES):
            states, actions, log_probs, advantage, value = (part[picked] for part in samples)
            policy = Categorical(logits=actor(states))
            ratio = (policy.log_prob(actions) - log_probs).exp()
            scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled).mean()
            value_error = (critic(states)[:, 0] - (value + advantage)).square().mean()
            optimizer.zero_grad()
            (0.5 * value_error - gain - ENTROPY * policy.entropy().mean()).backward()
            nn.utils.clip_grad_norm_(weights, 0.5)
            optimizer.step()

returns = [row["reward"] for row in log.rows]
print(f"reward an episode: {np.mean(returns[: args.worlds]):.1f} before, {np.mean(returns[-args.worlds :]):.1f} after")
if "achievements" in log.rows[0]:
    print("score:", score(log))
envs.close()
