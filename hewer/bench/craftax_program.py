"""Times Craftax-Classic on one core, and prints JSON. It is run as a file, by an interpreter that may not have Hewer.

The arguments are the seconds for each batch size, and then the sizes. It is not reset, which favours it.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any


def measure(name: str, batches: list[int], seconds: float) -> Iterator[dict[str, Any]]:
    """For each size of batch: its steps a second, and the seconds that it took to compile."""
    import jax
    from craftax.craftax_env import make_craftax_env_from_name

    env = make_craftax_env_from_name(name, auto_reset=False)
    params = env.default_params
    key = jax.random.PRNGKey(0)
    reset = jax.jit(lambda key: env.reset(key, params)[1])
    worlds = [reset(one) for one in jax.random.split(key, 16)]

    def step(key: Any, state: Any) -> Any:
        key, acting, stepping = jax.random.split(key, 3)
        batch = len(state.timestep)
        actions = jax.random.randint(acting, (batch,), 0, env.action_space(params).n)
        return key, *jax.vmap(env.step, (0, 0, 0, None))(jax.random.split(stepping, batch), state, actions, params)[:2]

    for batch in batches:
        started = time.perf_counter()
        state = jax.tree.map(lambda *parts: jax.numpy.stack(parts), *islice(cycle(worlds), batch))
        # With the types that a step leaves, or the second step would compile again.
        state = jax.tree.map(lambda part, later: part.astype(later.dtype), state, jax.eval_shape(step, key, state)[2])
        compiled = jax.jit(step).lower(key, state).compile()
        key, obs, state = jax.block_until_ready(compiled(key, state))
        steps = 0
        ready = time.perf_counter()
        while (took := time.perf_counter() - ready) < seconds:
            key, obs, state = compiled(key, state)
            obs.block_until_ready()
            steps += batch
        yield {"name": name, "batch": batch, "rate": steps / took, "compile": ready - started}


if __name__ == "__main__":
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    names = ("Craftax-Classic-Pixels-v1", "Craftax-Classic-Symbolic-v1")
    seconds = float(sys.argv[1])
    batches = [int(size) for size in sys.argv[2:]]
    print(json.dumps([row for name in names for row in measure(name, batches, seconds)]))
