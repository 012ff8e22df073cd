"""Gymnasium wrappers: other observation modes and action formats, latency, noise and recording."""

from hewer.wrappers.formats import (
    BothObservation,
    FlatActions,
    MinerlActions,
    PixelObservation,
    StateObservation,
    VisibleObservation,
    VptActions,
)
from hewer.wrappers.noise import NoisyState
from hewer.wrappers.record import Record
from hewer.wrappers.timing import ActionDelay, ActionRepeat, ObservationDelay

__all__ = [
    "ActionDelay",
    "ActionRepeat",
    "BothObservation",
    "FlatActions",
    "MinerlActions",
    "NoisyState",
    "ObservationDelay",
    "PixelObservation",
    "Record",
    "StateObservation",
    "VisibleObservation",
    "VptActions",
]
