import os
import re
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job begins with it ignored
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

TESTS = Path(__file__).parent
MARKED = {
    "agent/test_missions.py": ["slow"],
    "cli": ["slow"],
    "eval/study/test_runner.py": ["slow"],
    "eval/study/test_stats.py": ["slow"],
    "eval/test_faults.py": ["slow"],
    "eval/test_fingerprint.py": ["slow"],
    "eval/test_run_folder.py": ["slow"],
    "integrations": ["slow"],
    "lifelong/test_explore.py": ["slow"],
    "llm/test_embedded.py": ["slow", "network"],
    "llm/test_outages.py": ["slow"],
    "llm/test_real_servers.py": ["slow", "network"],
    "policies/test_collect.py": ["slow"],
    "policies/visual": ["slow"],
    "programs/test_starter.py": ["slow"],
    "team/test_failing_model.py": ["slow"],
    "team/test_runner.py": ["slow"],
    "test_examples.py": ["slow"],
    "test_install.py": ["slow"],
    "test_stored.py": ["slow"],
    "train": ["slow"],
    "ui/test_dashboard.py": ["slow"],
    "ui/test_speech.py": ["slow", "network"],
    "world/test_gpu.py": ["slow"],
    "world/test_properties.py": ["slow"],
}
"""The markers of whole files and folders. `make test-fast` does not even import these."""
OPTIONAL = """
    apsw av crafter cuda cv2 datasets fastapi h5py httpx2 huggingface_hub inspect_ai matplotlib mcp minari mkdocs
    numba_cuda onnxruntime openai peft pettingzoo piper playwright pydantic_monty pygame ray safetensors sb3_contrib
    sqlite_vec stable_baselines3 starlette tokenizers torch transformers trl uvicorn websockets
""".split()  # noqa: SIM905
"""A test that needs one of these is skipped where it is not installed."""


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def _markers(path):
    return [marker for place, markers in MARKED.items() if path.is_relative_to(TESTS / place) for marker in markers]


def pytest_ignore_collect(collection_path, config):
    if config.getoption("markexpr").startswith("not slow") and "slow" in _markers(collection_path):
        return True
    return None


def pytest_itemcollected(item):
    for marker in _markers(item.path):
        item.add_marker(marker)


def _missing_package(error, printed):
    """The optional package whose absence caused an error, or stopped a command, if one did."""
    modules = re.findall(r"hewer: this needs ([\w.]+); run pip install", printed)
    while error is not None:
        if isinstance(error, ModuleNotFoundError):
            modules.append(error.name or "")
        error = error.__cause__ or error.__context__
    packages = [module.partition(".")[0] for module in modules]
    return next((package for package in packages if package in OPTIONAL and not find_spec(package)), None)


def _settle_skip(config, report, node, call):
    if report.failed and call.excinfo and (package := _missing_package(call.excinfo.value, report.capstderr)):
        report.outcome = "skipped"
        report.longrepr = (str(node.path), 1, f"{package} is not installed")
    if report.skipped and config.getoption("--no-skips") and "gpu" not in getattr(report, "keywords", ()):
        report.outcome = "failed"
        report.longrepr = f"skipped, under --no-skips: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _settle_skip(item.config, (yield), item, call)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    return _settle_skip(collector.config, report, collector, getattr(report, "call", None))
