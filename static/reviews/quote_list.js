// The quotes in a judgement form. The server finds each in the transcript, and draws both its entry and its highlight.
import { viewerOf } from "../rollouts/viewer/viewer.js";
import { post } from "../site/post.js";

export class QuoteList {
  constructor(root, draft) {
    this.root = root;
    this.draft = draft;
    this.list = root.querySelector(".quotes");
    this.viewer = viewerOf(document.querySelector(".viewer.live[data-name=turn]"));
    this.list.addEventListener("click", ({ target }) => target.matches("[data-remove-quote]") && this.remove(target.closest("li")));
  }

  get tokens() {
    return [...this.list.querySelectorAll("[name=quotes]")].map((field) => field.value);
  }

  async entries(fields) {
    const holder = document.createElement("template");
    holder.innerHTML = await (await post(this.root.dataset.quote, fields)).text();
    return [...holder.content.children];
  }

  // One quote for each piece, or none at all. Resolves to what is wrong, if anything is.
  async add(pieces, clause) {
    const checking = Promise.all(pieces.map((piece) => this.entries({ ...piece, clause }))).catch(() => null);
    const listing = checking.then((found) => {
      if (!found) return "The quote could not be checked. Try again in a moment.";
      const problem = found.flat().find((entry) => "problem" in entry.dataset);
      if (problem) return problem.textContent;
      const fresh = found.flat().filter((entry) => !this.tokens.includes(entry.querySelector("[name=quotes]").value));
      this.list.append(...fresh);
      this.root.querySelector(`[name=clauses][value="${clause}"]:not(:checked)`)?.click();
      this.changed(fresh);
      return "";
    });
    return (this.draft.pending = listing);
  }

  remove(entry) {
    const next = (entry.nextElementSibling ?? entry.previousElementSibling)?.querySelector("button");
    (next ?? this.root.querySelector("[data-takes-focus]")).focus();
    entry.remove();
    this.changed([entry]);
  }

  async restore(tokens) {
    if (String(tokens) === String(this.tokens)) return;
    const before = [...this.list.children];
    // Held as bare fields meanwhile, so that a save cannot miss them.
    const bare = tokens.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name: "quotes", value }));
    this.list.replaceChildren(...bare);
    const entries = await this.entries(tokens.map((token) => ["quotes", token]));
    bare.forEach((field) => field.remove());
    this.list.prepend(...entries);
    this.changed([...before, ...entries]);
  }

  // Highlights come from the saved draft, so that parts which load later have them too.
  async changed(entries) {
    this.draft.edited();
    if ((await this.draft.save()) !== "saved") return;
    for (const at of new Set(entries.map((entry) => entry.dataset.at))) {
      const passage = this.viewer.passage(at);
      if (!passage) continue;
      const wasCutOff = passage.getBoundingClientRect().top < 0 && passage.getBoundingClientRect().bottom > 0;
      const exact = Number(passage.matches(".exact"));
      const redrawn = await this.viewer.replace(passage, { show: "passage", at, exact }).catch(() => null);
      if (wasCutOff && redrawn?.getBoundingClientRect().bottom < innerHeight / 3) redrawn.querySelector("mark")?.scrollIntoView({ block: "center" });
    }
  }
}
