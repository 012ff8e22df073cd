"""A batch's `info`, taken apart again into one for each world."""

from collections.abc import Mapping
from typing import Any


def rows_of(infos: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """Each world's `info`, from the arrays and masks of a Gymnasium vector env that has `count` worlds."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, values in infos.items():
        if f"_{key}" not in infos:
            continue
        if isinstance(values, dict):
            values = rows_of(values, count)
        elif values.ndim == 1:
            values = values.tolist()
        for row, value, present in zip(rows, values, infos[f"_{key}"].tolist(), strict=True):
            if present:
                row[key] = value
    return rows
