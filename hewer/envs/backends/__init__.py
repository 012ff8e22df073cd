"""The real game, behind the same envs: MineRL, and a Java server through mineflayer."""
