// One episode's decisions and its conditions' turns in order, and the chosen decision in full.

const PAGE_OF_MOMENTS = 200;

class DecisionLog {
  constructor(episode, sharedTexts, seek) {
    this.episode = episode;
    this.sharedTexts = sharedTexts;
    this.seek = seek;
    // The sort is stable, so a turn comes before a decision that was made on its tick.
    this.moments = [...episode.turns, ...episode.decisions].sort((a, b) => a.start - b.start);
    if (episode.won !== null) this.moments.push({ start: episode.ticks, word: "ended", tone: toneOf(episode), text: episode.ending });
    this.decision = undefined;
    setText(byId("whose"), episode.name ? `Decisions of ${episode.name}` : "Decisions");
    this.list(0);
  }

  list(first) {
    const { moments } = this;
    const last = Math.min(first + PAGE_OF_MOMENTS, moments.length);
    const turn = (text, to) => make("button", { className: "more", onclick: () => this.list(to) }, text);
    this.rows = new Map(moments.slice(first, last).map((moment) => [moment, this.row(moment)]));
    const head = make("tr", "", ...["time", "decision", "outcome"].map((text) => make("th", { scope: "col" }, text)));
    byId("moments").replaceChildren(...[
      first > 0 && turn(`${grouped(first)} earlier`, first - PAGE_OF_MOMENTS),
      moments.length ? make("table", "", make("thead", "", head), make("tbody", "", ...this.rows.values())) : make("p", "note", "None was logged."),
      last < moments.length && turn(`${grouped(moments.length - last)} more`, last),
    ].filter(Boolean));
    byId("moments").scrollTop = 0;
  }

  row(moment) {
    const isTurn = "word" in moment;
    const time = make("td", "", make("button", { title: `tick ${grouped(moment.start)}` }, gameTime(moment.start)));
    const cells = isTurn
      ? [make("td", { className: moment.tone, colSpan: 2 }, make("b", "", `${moment.word}:`), ` ${moment.text}`)]
      : [make("td", "option", moment.option), make("td", wentWrong(moment) ? "bad" : "", make("span", "", outcomeOf(moment)))];
    return make("tr", { className: isTurn ? "turn" : "made", onclick: () => this.seek(moment.start, isTurn ? null : moment) }, time, ...cells);
  }

  // Several decisions can be made on one tick, so one that was clicked is passed in.
  show(tick, clicked) {
    const { decisions } = this.episode;
    const decision = clicked ?? decisions[Math.max(lastBy(decisions, tick, "start"), 0)] ?? null;
    if (decision === this.decision) return;
    this.rows.get(this.decision)?.removeAttribute("aria-current");
    this.decision = decision;
    byId("decision").replaceChildren(...(decision ? this.inFull(decision).filter(Boolean) : []));
    byId("decision").scrollTop = 0;
    if (!decision) return;
    if (!this.rows.has(decision)) this.list(Math.floor(this.moments.indexOf(decision) / PAGE_OF_MOMENTS) * PAGE_OF_MOMENTS);
    this.rows.get(decision).setAttribute("aria-current", true);
    reveal(byId("moments"), this.rows.get(decision), 30);
  }

  inFull(decision) {
    const { start, end, prompt, replies, situation, extras } = decision;
    const facts = [
      end > start ? `${gameTime(start)} to ${gameTime(end)} (${counted(end - start, "tick")})` : `at ${gameTime(start)}`,
      `chosen by ${decision.source === "safety" ? "the safety layer" : decision.by ?? "the planner"}`,
      typeof decision.latency === "number" && `in ${decision.latency.toFixed(2)} s`,
      decision.waited > 0 && `while ${counted(decision.waited, "tick")} passed`,
      decision.tokens_in > 0 && `${grouped(decision.tokens_in)} tokens in, ${grouped(decision.tokens_out ?? 0)} out`,
    ];
    const turns = this.episode.turns.filter((turn) => turn.start > start && turn.start <= end).slice(0, 20);
    return [
      make("h4", "option", decision.option),
      make("p", wentWrong(decision) ? "bad" : decision.status === "succeeded" ? "good" : "", outcomeOf(decision)),
      make("p", "note", facts.filter(Boolean).join(" · ")),
      ...turns.map((turn) => make("p", turn.tone, make("b", "", `${gameTime(turn.start)} ${turn.word}:`), ` ${turn.text}`)),
      ...(replies ?? []).map((reply, place) => this.reply(reply, replies.length > 1 ? `Reply ${place + 1}` : "Reply")),
      ...(prompt ?? []).map(([role, text]) => this.passage(`Prompt: ${role}`, typeof text === "number" ? this.sharedTexts[text] : text, role !== "system")),
      !prompt && this.earlierTurn(decision),
      situation && this.passage("Situation", situation, true),
      ...Object.entries(extras ?? {}).map(([key, text]) => this.passage(spoken(key), text, text.length < 300)),
    ];
  }

  passage(title, text, open) {
    return make("details", { open }, make("summary", "", title), make("pre", "", text));
  }

  reply({ thinking, text, calls, error }, title) {
    return make(
      "details", { className: "reply", open: true }, make("summary", "", title),
      thinking && make("pre", "thinking", thinking), text && make("pre", "", text), calls && make("pre", "", calls),
      error && make("p", "bad", `Refused: ${error}`),
    );
  }

  earlierTurn(decision) {
    if (!String(decision.by).startsWith("model")) return null;
    const asked = this.episode.decisions.slice(0, decision.index).findLast((one) => one.prompt);
    const link = asked && make("button", { className: "when", onclick: () => this.seek(asked.start, asked) }, `its reply at ${gameTime(asked.start)}`);
    return asked && make("p", "note", "The model was not asked again. This follows from ", link, ".");
  }
}
