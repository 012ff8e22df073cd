// The task's conditions as they stand at a tick.

const ROLES = { goal: "To win", rule: "Lost if", milestone: "Milestones" };

class Checklist {
  constructor(episode, seek) {
    this.episode = episode;
    this.progress = make("progress", { max: 1 });
    this.vitals = make("span", "");
    this.rows = episode.lines.map((line, index) => this.row(line, index, seek));
    const lists = Object.entries(ROLES).flatMap(([role, title]) => {
      const rows = this.rows.filter((_, index) => episode.lines[index].role === role);
      return rows.length ? [make("h4", "", title), make("ul", "", ...rows.map((row) => row.element))] : [];
    });
    this.element = make("div", "checklist", make("p", "vitals", this.progress, this.vitals), ...lists);
    this.element.hidden = !episode.samples.length;
  }

  row(line, index, seek) {
    const note = make("small", "");
    const first = this.episode.turns.find((turn) => turn.index === index && turn.holds);
    const when = first && make(
      "button", { className: "when", title: "Go to that moment", onclick: () => seek(first.start) },
      `${line.role === "rule" ? "broken" : "met"} at ${gameTime(first.start)}`,
    );
    const element = make("li", line.role, line.text, " ", note, " ", when);
    element.style.marginLeft = `${Math.min(line.depth, 6)}rem`;
    return { element, note };
  }

  show(tick) {
    const { samples } = this.episode;
    const sample = samples[Math.max(lastBy(samples, tick, "tick"), 0)];
    if (!sample || sample === this.sample) return;
    this.sample = sample;
    this.progress.hidden = sample.progress === null;
    this.progress.value = sample.progress ?? 0;
    const done = sample.progress === null ? "" : `${Math.floor(100 * sample.progress)}% done · `;
    setText(this.vitals, `${done}health ${Math.ceil(sample.health)}`);
    this.rows.forEach(({ element, note }, index) => {
      element.classList.toggle("holds", sample.marks[index] === "T");
      setText(note, sample.notes[index] ?? "");
    });
    const broken = this.element.querySelector(".rule.holds");
    if (broken) reveal(this.element, broken);
  }
}
