"""Runs a team in its folder, saving as it goes."""

import json
import random
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from hewer.agent.clock import Clock
from hewer.core.errors import SetupError
from hewer.core.mission import Mission
from hewer.eval.episodes import Progress, tell_stderr
from hewer.eval.reports.watcher import Ending, Show, Watcher, card
from hewer.eval.reports.wording import ending_in_words
from hewer.eval.team.config import Team
from hewer.eval.team.report import write_report
from hewer.llm.budget import OverBudget
from hewer.runtime.interrupts import deferred_interrupt
from hewer.storage import files
from hewer.storage.jsonl import Row, write_rows
from hewer.team.blackboard import BASE_RADIUS, Blackboard
from hewer.team.brain import Brain, make_brain

if TYPE_CHECKING:
    from hewer.eval.sqlite_state import Journal

SAVE_EVERY = 2400


def _agrees(row: Row) -> bool:
    """Whether a model chose what the rules would have, leaving aside how many."""
    words = [str(row.get(key)).rstrip(" -0123456789") for key in ("answer", "rules_answer")]
    return words[0] == words[1]


class TeamRun:
    """A team in its world, taken up from whatever its journal holds.

    Args:
        config: The team's config.
        env: A `TeamEnv`, which is reset here.
        journal: Where the world, the library and the log are saved.
        realtime: Whether to keep to 20 ticks a second, and not wait for the model.
        brain: What `config.brain` names.
    """

    def __init__(self, config: Team, env: Any, journal: "Journal", realtime: bool, brain: Brain) -> None:
        from hewer.eval.team.audit import Audit
        from hewer.eval.team.task import TeamTask
        from hewer.programs import library_io
        from hewer.team.crew import Crew
        from hewer.team.llm_queue import LLMQueue
        from hewer.team.planner import HAND_WRITTEN

        self.config = config
        self.env = env
        self._journal = journal
        self._brain = brain
        state, snapshot = journal.state()
        self.task = TeamTask(config, env) if config.goal or config.task else None
        start = self.task.start() if self.task and not state else {}
        self.observations = env.reset(config.seed, {**start, "snapshot": snapshot})[0]
        env.tick = state.get("tick", 0)
        env.home = tuple(state.get("home", env.home))
        if self.task:
            self.task.begin(state.get("task"))
        library_io.add_starters(journal.library, HAND_WRITTEN)
        journal.hold()
        self._model_before: Row = state.get("model", {})
        if brain.client:
            brain.client.resume(self._model_before)
        blackboard = Blackboard(env.home, config.bulletin, state.get("board"))
        roles = config.bot_roles()
        self.crew = Crew(
            roles,
            (env.observation_space(roles[0].name), env.action_space(roles[0].name)),
            blackboard,
            journal.library,
            {role.name: self._mission(role.name) for role in roles},
            LLMQueue(brain.client, realtime, brain.history) if brain.client else None,
            brain.fallback,
            self.task.briefing() if self.task else None,
            controller=config.controller,
            safety=config.safety,
        )
        self.crew.load_memory(state.get("notes", {}))
        self.crew.counts.update(state.get("counts", {}))
        self.audit = Audit(env, self.crew, state.get("audit", {}))
        self.clock = Clock("realtime" if realtime else "paused", paced=not env.live)
        self.memory: list[int] = state.get("memory", [])
        self.resumed_at: list[int] = [*state.get("resumed_at", []), env.tick] if state else []
        self._cut_short: list[Row] = state.get("under_way", [])
        self.limits_met = ""
        self.stepping = False
        """True from a tick of the world until the ledger has caught up with it, when nothing may be saved."""
        self.fault: str | None = None
        """What a real game says has gone wrong with it."""
        seats = {name: env.seat(name) for name in self.crew.bots}
        voices = {role.name: (role.voice, role.pitch) for role in roles}
        self.show = Show(seats, self.status, self.crew.hear, voices, self.clock.rested)
        self._look()

    def _mission(self, name: str) -> Mission:
        env = self.env
        return Mission(
            task="Team",
            text=self.task.text if self.task else "",
            home=env.home,
            seed=random.Random(f"{self.config.seed} {name} {env.tick}").getrandbits(31),
            target=env.home,
            within=3,
            protect_radius=BASE_RADIUS,
            mobs=env.mobs,
            lacks=env.lacks(name),
        )

    def step(self) -> str | None:
        """Play one tick, and return why the run must stop, if it must."""
        crew = self.crew
        env = self.env
        actions = crew.move()
        self.audit.after_move()
        late = self.clock.late
        self.clock.pace()
        if self.clock.kind == "realtime":
            crew.counts.update(paced_ticks=1, late_ticks=self.clock.late - late)
        self.stepping = True
        self.observations, *_, infos = env.step(actions)
        lost = None
        for name, info in infos.items():
            self.limits_met = info.get("limits_met", self.limits_met)
            if "setup_fault" in info:
                self.fault = self.fault or info["setup_fault"]
                lost = f"{name}: {info.get('stop_reason', info['setup_fault'])}"
            if "died" in info:
                self.audit.died(name, info["died"])
                crew.restart(name, f"death: {info['died']}")
                crew.blackboard.say(name, f"I died ({info['died']}), and lost all I had.")
            elif "stop_reason" in info:
                lost = f"{name}: {info['stop_reason']}"
        if self.task:
            self.task.update({name: info["died"] for name, info in infos.items() if "died" in info})
        self._look()
        self.stepping = False
        return lost or self.verdict

    @property
    def verdict(self) -> str | None:
        """How the team's task has ended, if it has."""
        return self.task.ending if self.task else None

    def _look(self) -> None:
        """Right after each tick, so that the ledger is never saved a tick behind the world."""
        self.crew.look(self.observations, self.env.tick)
        self.audit.after_look()

    def _model(self) -> Row:
        """The model's metrics over the whole run, even if it has gone on by rule since."""
        client = self._brain.client
        return {key: round(value, 4) for key, value in (client.metrics() if client else self._model_before).items()}

    def save(self) -> None:
        """Save the world, the bots and the new lines of the log in one transaction."""
        crew = self.crew
        env = self.env
        rows, self._cut_short = self._cut_short, []
        for bot in crew.bots.values():
            rows += bot.planner.log
            bot.planner.log.clear()
        rows = [{"version": 1, "seed": self.config.seed, **row} for row in rows]
        crew.counts.update(f"by {row['by']}" for row in rows)
        crew.counts.update("same_option_as_the_rules" for row in rows if _agrees(row))
        self.memory = [*self.memory, psutil.Process().memory_info().rss >> 20][-1000:]
        # If this is the last save, these choices end here, and a resumed run logs them so.
        under_way = [bot.planner.under_way("the run was stopped") for bot in crew.bots.values()]
        state = {
            "tick": env.tick,
            "home": env.home,
            "board": crew.blackboard.stored(),
            "notes": crew.dump_memory(),
            "counts": crew.metrics(),
            "audit": self.audit.stored(),
            "model": self._model(),
            "memory": self.memory,
            "resumed_at": self.resumed_at,
            "under_way": [row for row in under_way if row],
        }
        if self.task:
            state["task"] = self.task.stored()
        self._journal.save(state, None if env.live else env.snapshot(), sorted(rows, key=lambda row: row["tick"]))

    def labels(self) -> Row:
        """What the team's results are labelled with."""
        from hewer.team import assignment

        labels = next(iter(self.crew.bots.values())).agent.describe()
        assists = [
            "next goal by rule",
            "overrides by rule: water, meals, night, leash, founding the stash, standing aside, inspecting the house",
        ]
        assists += self._assists_of_the_model()
        if self.task and self.task.briefing():
            assists.append(assignment.ASSIST)
        labels |= {"planner": self._brain.name, "assists": assists + labels["assists"], "clock": self.clock.kind}
        return labels | {"backend": self.env.backend, "world": self.env.about, "bulletin": self.config.bulletin}

    def _assists_of_the_model(self) -> list[str]:
        from hewer.team import brief, prompts

        client = self._brain.client
        if client is None or (client.full and not client.model.takes_phrases):
            return []
        assists = ["a menu of what can start, with failed and repeated choices withdrawn"]
        return [*assists, brief.ASSIST] if prompts.tuned_on(client.model) == brief.PROMPT else assists

    def _task_status(self) -> Row:
        task = self.task.summary() if self.task else {"goal": "", "judged_as": None}
        shown: Row = {"title": f"seed {self.config.seed}", "goal": task["goal"], "lines": []}
        shown["progress"] = task["progress"] if task["judged_as"] else None
        return shown | {"ticks": self.env.tick, "limit": self.config.ticks}

    def tell_ending(self, watcher: Watcher, stop: str) -> None:
        """Show how the run has ended. `stop` is why."""
        if self.fault:
            watcher.end_run("failed", f"{self.fault}. The team is saved.")
        elif stop == "stopped":
            watcher.end_run("stopped", "The team is saved, and goes on if its command is run again.")
        else:
            judged = self.task is not None and not self.task.not_judged
            words = "played all its ticks" if stop == "ticks" else ending_in_words(stop)
            won = self.verdict == "success" if judged else None
            watcher.end_episode(self.show, Ending(f"seed {self.config.seed}", won, words, self.env.tick))
            watcher.end_run("finished", f"The report will be {self._journal.folder.report_file}.")

    def status(self) -> Row:
        """What the dashboard shows."""
        crew = self.crew
        blackboard = crew.blackboard
        bots = []
        for name, bot in crew.bots.items():
            post = bot.planner.post
            told = {"role": post.role, "thought": post.thought, "goal": post.goal, "needs": post.needs}
            doing = post.doing if bot.agent.idle else bot.agent.caption
            bots.append(card(name, *self.show.seats[name], option=doing) | told)
        tried = crew.library.tried()
        return {
            "tick": self.env.tick,
            "home": blackboard.home,
            "bots": bots,
            "team": True,
            "task": self._task_status(),
            "chat": list(blackboard.chat),
            "labels": self.labels(),
            "stash": {category: blackboard.stash.contents(cell) for category, cell in blackboard.stash.cells.items()},
            "skills": [
                {"name": s.name, "successes": s.successes, "tries": s.tries, "retired": s.retired} for s in tried
            ],
            "model": crew.llm_queue.status() if crew.llm_queue else None,
            "transfers": self.audit.counts["stash_transfers"],
            "late": [crew.counts["late_ticks"], crew.counts["paced_ticks"]],
        }

    def summary(self, stop: str) -> Row:
        """What goes in `summary.json`. `stop` is why the run ended."""
        counts = self.crew.metrics()
        decisions = {key.removeprefix("by "): n for key, n in sorted(counts.items()) if key.startswith("by ")}
        metrics = {key: n for key, n in counts.items() if not key.startswith("by ")}
        return {
            "version": 1,
            "seed": self.config.seed,
            "stop_reason": stop,
            **self.audit.summary(),
            **({"task": self.task.summary()} if self.task else {}),
            "decisions": decisions,
            "metrics": {"faults": 0, **metrics, **self._model()},
            "memory_mb": self.memory,
            **self.labels(),
            "resumed_at": [tick for tick in dict.fromkeys(self.resumed_at) if tick < self.env.tick],
            "limits_met": self.limits_met,
            "changes": self._journal.changes(),
        }


def run_team(
    config: Team,
    out: str | Path,
    progress: Progress = lambda *_: None,
    watcher: Watcher | None = None,
    tell: Callable[[str], None] = tell_stderr,
    until: str | None = None,
) -> Row:
    """Run a team, going on from what a folder holds. Ctrl-C saves it on the tick that it has reached.

    Args:
        config: From `load_team`.
        out: The team's folder.
        progress: Hears a stage's name, its steps done and its steps in all.
        watcher: Is shown the run, which is then held to real time.
        tell: Hears if the agent has changed since the folder was last saved.
        until: A key of the summary's `first_ticks`, such as `iron tools for all`. The run stops once it is reached.

    Returns:
        What it writes to `summary.json`.

    Raises:
        SetupError: If a fault of the setup stops it. It has then been saved.
    """
    from hewer.envs.team import TeamEnv
    from hewer.eval import sqlite_state as journals

    brain = make_brain(config.brain)
    env = TeamEnv([*config.roles], **config.env.model_dump())
    with journals.opened(out, "team", journals.stored_config(config)) as journal, closing(env):
        run = TeamRun(config, env, journal, bool(watcher) or env.live or config.clock == "realtime", brain)
        agents = [bot.agent for bot in run.crew.bots.values()]
        journal.note_agent((agents[0].planner, agents[0].controller), f"tick {env.tick}", tell)
        if run.task and run.task.not_judged:
            tell(f"the team's task is not judged, since {run.task.not_judged}; it runs all the same")
        if run.verdict:
            tell(f"this team's run has ended already ({run.verdict}); for another, give another --out")
        elif env.tick >= config.ticks:
            tell(f"this team has already run for {env.tick:,} ticks; to go on, raise ticks with --set")
        with deferred_interrupt() as interrupted:
            stop = _play(run, progress, watcher, interrupted, until)
            if watcher:
                run.tell_ending(watcher, stop)
            summary = run.summary(stop)
            write_rows(journal.folder.path / "decisions.jsonl", journal.rows())
            files.write_text(journal.folder.path / "summary.json", json.dumps(summary, indent=2) + "\n")
            write_report(journal.folder, summary)
    if run.fault:
        raise SetupError(f"{run.fault}; the team is saved at tick {env.tick:,}")
    return summary


def _play(
    run: TeamRun, progress: Progress, watcher: Watcher | None, interrupted: Callable[[], bool], until: str | None
) -> str:
    env = run.env
    stop = run.verdict
    try:
        while not stop and env.tick < run.config.ticks:
            if env.tick % 200 == 0:
                progress("ticks", env.tick, run.config.ticks)
            stop = "stopped" if interrupted() or (watcher and not watcher.tick(run.show)) else run.step()
            if until in run.audit.firsts:
                stop = stop or until
            if env.tick % SAVE_EVERY == 0:
                run.save()
    except OverBudget as limit:
        stop = f"gave up: {limit}"
    except SetupError as error:
        run.fault = str(error)
        stop = f"a fault of the setup: {error}"
    except KeyboardInterrupt:
        # A second Ctrl-C, while the bots wait for a model or a viewer. The world is then between two ticks.
        if not run.stepping:
            run.save()
        raise
    finally:
        if run.crew.llm_queue:
            run.crew.llm_queue.close()
    run.save()
    progress("ticks", env.tick, run.config.ticks)
    return stop or "ticks"
