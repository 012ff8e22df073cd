"""PPO on a cloned policy's core, with a critic on state and a KL term to the policy that it began as."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hewer.policies.visual.network import GoalPolicy, head_logits
from hewer.policies.visual.sampling import DRAWN
from hewer.train.visual.critic import Critic, advantages_of
from hewer.train.visual.ppo_actor import Played

_CLIP = 0.2
_SMOOTHING = 0.85
_CRITIC_RATE = 2e-3


class Experience(NamedTuple):
    """Each has a row for every tick of every world."""

    latents: Tensor
    truth: Tensor
    moves: Tensor
    log_chances: Tensor
    rewarded: Tensor
    """Whether it counts for PPO's own loss. The KL term covers every tick."""
    advantages: Tensor
    returns: Tensor


def _heads(logits: Tensor, moves: Tensor) -> list[Tensor]:
    return [head.log_softmax(-1) for head in head_logits(logits, moves[..., 0])]


def _log_chances(heads: list[Tensor], moves: Tensor) -> Tensor:
    return torch.stack([head.gather(-1, moves[..., n, None])[..., 0] for n, head in enumerate(heads[:DRAWN])]).sum(0)


class FineTuner(nn.Module):
    """Holds all that is trained: the critic, and the core's last block and head.

    A noisy gradient does more harm than good to the layers before them, which every skill shares.

    Args:
        policy: It is changed in place.
    """

    def __init__(self, policy: GoalPolicy) -> None:
        super().__init__()
        policy.requires_grad_(False)
        self._tuned = [*policy.core.blocks[-1].requires_grad_().parameters()]
        self._tuned += policy.core.head.requires_grad_().parameters()
        self.policy = policy
        self.cloned = copy.deepcopy(policy.core).requires_grad_(False)
        self.critic = Critic(policy.shape.width).to(policy.core.head.weight.device)
        groups: list[dict[str, Any]] = [{"params": self._tuned}, {"params": self.critic.parameters()}]
        self.optimizer = torch.optim.Adam(groups, _CRITIC_RATE, eps=1e-5)

    def set_learning_rate(self, rate: float) -> None:
        """The core's. The critic begins from nothing, and learns faster."""
        self.optimizer.param_groups[0]["lr"] = rate

    @torch.no_grad()
    def experience_of(self, plays: Sequence[Played], gamma: float) -> Experience:
        """What some actors played, with its advantages."""
        device = self.policy.core.head.weight.device
        truth, moves, latents, rewards, last, rewarded = (
            torch.cat([torch.as_tensor(part, device=device) for part in parts], 1) for parts in zip(*plays, strict=True)
        )
        values = self.critic(truth, latents)
        # The last tick's value stands for the one after it, which has not been looked at.
        advantages = advantages_of(rewards, torch.cat((values, values[-1:])), last, gamma, _SMOOTHING)
        log_chances = _log_chances(_heads(self.policy.core.logits_of(latents), moves), moves)
        played = latents, truth, moves, log_chances, rewarded, advantages, advantages + values
        return Experience(*(part.flatten(0, 1) for part in played))

    def learn(self, batch: Experience, kl: float, acts: bool) -> float:
        """One gradient step, which trains only the critic unless `acts`. Returns KL(cloned ‖ tuned)."""
        heads = _heads(self.policy.core.logits_of(batch.latents), batch.moves)
        counted = batch.rewarded
        pairs = zip(_heads(self.cloned.logits_of(batch.latents), batch.moves), heads, strict=True)
        divergence = torch.stack([(prior.exp() * (prior - head)).sum(-1) for prior, head in pairs]).sum(0)
        scaled = batch.advantages - batch.advantages[counted].sum() / counted.sum().clamp(min=1)
        scaled = scaled / ((scaled[counted].square().sum() / counted.sum().clamp(min=1)).sqrt() + 1e-6)
        ratio = (_log_chances(heads, batch.moves) - batch.log_chances).clamp(max=2).exp()
        gain = torch.minimum(ratio * scaled, ratio.clamp(1 - _CLIP, 1 + _CLIP) * scaled)
        error = (self.critic(batch.truth, batch.latents) - batch.returns).square()
        # What earns nothing has nothing to gain by changing, and is held more firmly.
        held = kl * divergence * torch.where(batch.rewarded, 1.0, 50.0)
        self.optimizer.zero_grad()
        (error * counted + acts * (held - gain * counted)).mean().backward()
        nn.utils.clip_grad_norm_(self._tuned, 0.5)
        self.optimizer.step()
        return float(divergence.detach().mean())
