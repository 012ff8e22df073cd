"""A GPU's copies of the atlases that some worlds are drawn with."""

import operator

import numpy as np
import torch

from hewer.world.render.models import ATLAS_SIZE


class Atlases:
    """`table` has a row for each atlas in use, and `rows` says which is each world's. Equal looks share one."""

    def __init__(self, worlds: int, device: str) -> None:
        self.table = torch.zeros((1, ATLAS_SIZE), dtype=torch.int32, device=device)
        self.rows = torch.zeros(worlds, dtype=torch.int32, device=device)
        self._used: list[np.ndarray | None] = [None] * worlds
        self._row_of: dict[int, int] = {}
        """By the `id` of each atlas in `_used`, which keeps it alive."""

    def update(self, used: list[np.ndarray]) -> bool:
        """Take each world's atlas, and send those that are new. Returns whether any world's has changed."""
        if all(map(operator.is_, used, self._used)):
            return False
        wanted = {id(atlas): atlas for atlas in used}
        if len(wanted) > len(self.table):
            more = min(max(len(wanted), 2 * len(self.table)), len(used)) - len(self.table)
            self.table = torch.cat([self.table, self.table.new_zeros((more, ATLAS_SIZE))])
        row_of = {key: row for key, row in self._row_of.items() if key in wanted}
        free = set(range(len(self.table))) - set(row_of.values())
        for key in wanted.keys() - row_of.keys():
            row_of[key] = free.pop()
            self.table[row_of[key]] = torch.tensor(wanted[key])
        self.rows.copy_(torch.tensor([row_of[id(atlas)] for atlas in used]))
        self._row_of = row_of
        self._used = list(used)
        return True
