"""Matched, paired experiments: `compare(load_study("ladder"), folder)`."""

from hewer.eval.study.config import Study, load_study
from hewer.eval.study.runner import compare

__all__ = ["Study", "compare", "load_study"]
