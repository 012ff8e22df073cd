"""Times Craftax-Classic on one core, and prints JSON. It is run as a file, by an interpreter that may not have Hewer.

The arguments are the seconds for each batch size, and then the sizes. It is not reset, which favours it.
"""

import json
import os
import sys
import time
from typing import Any


def measure(name: str, batch: int, seconds: float) -> dict[str, Any]:
    import jax
    from craftax.craftax_env import make_craftax_env_from_name

    env = make_craftax_env_from_name(name, auto_reset=False)
    params, key, started = env.default_params, jax.random.PRNGKey(0), time.perf_counter()

    @jax.jit
    def step(key: Any, state: Any) -> Any:
        key, acting, stepping = jax.random.split(key, 3)
        actions = jax.random.randint(acting, (batch,), 0, env.action_space(params).n)
        return key, *jax.vmap(env.step, (0, 0, 0, None))(jax.random.split(stepping, batch), state, actions, params)[:2]

    state = jax.jit(jax.vmap(env.reset, (0, None)))(jax.random.split(key, batch), params)[1]
    for _ in range(3):  # the first step changes some types, so the second compiles again
        key, obs, state = jax.block_until_ready(step(key, state))
    steps, compiled = 0, time.perf_counter()
    while (took := time.perf_counter() - compiled) < seconds:
        key, obs, state = step(key, state)
        obs.block_until_ready()
        steps += batch
    return {"name": name, "batch": batch, "rate": steps / took, "compile": compiled - started}


if __name__ == "__main__":
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    names = ("Craftax-Classic-Pixels-v1", "Craftax-Classic-Symbolic-v1")
    print(json.dumps([measure(name, int(batch), float(sys.argv[1])) for name in names for batch in sys.argv[2:]]))
