// Saves a judgement form as it is typed, and holds back its sending until the server can take it.
import { post } from "../site/post.js";
import { withSeconds } from "./clock.js";

const PAUSE_MS = 600;
const RETRY_MS = 5_000;
const HEARTBEAT_MS = 60_000; // Also renews the lease.
const CALM = ["", "saving", "saved", "sending"];
const WORDS = {
  saving: "Saving…",
  saved: "Draft saved",
  sending: "Sending…",
  failed: "Not saved yet. Keep this page open: it tries again by itself.",
  unsent: "Not sent. Your answers are still here: send them again once the draft is saved.",
  conflict: "Not saved: choose which version to keep.",
  finished: "This is already finished, perhaps in another tab. What you type here is not saved until you send it.",
};

export class Draft {
  constructor(root) {
    this.root = root;
    this.form = root.closest("form");
    this.key = `draft:${root.dataset.keep}`;
    this.conflict = root.querySelector("[data-conflict]");
    this.tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
    // The latest edit that this tab knows of each tab, its own included. It may replace only those.
    this.seen = { ...JSON.parse(this.form.elements.seen.value), [this.tab]: 0 };
    this.saved = 0;
    this.queue = Promise.resolve();
    this.pending = null; // A quote that is being checked, which sending waits for.
  }

  get unsaved() {
    return this.seen[this.tab] > this.saved;
  }

  start(restoreQuotes) {
    const { form, root } = this;
    // This page answers a form. A reload must fetch the newest draft, and not send that old copy again.
    if ("unsaved" in root.dataset || document.querySelector("main .error-summary")) history.replaceState(null, "", form.action);
    const left = new URLSearchParams(sessionStorage.getItem(this.key) ?? "");
    const restores = left.get("author") === root.dataset.author;
    if (restores) this.restore(left, restoreQuotes);
    if (restores || "unsaved" in root.dataset) this.edited();
    if (this.unsaved || "restored" in root.dataset) this.unfold();
    // The server has only just filled in the newest draft and, if it redirected, renewed the lease. A change needs none.
    const [arrival] = performance.getEntriesByType("navigation");
    const isFresh = arrival?.type === "navigate" && (arrival.redirectCount || form.elements.change);
    if (this.unsaved || !isFresh) this.save();
    else this.saveIn(HEARTBEAT_MS);

    form.addEventListener("input", () => this.edited());
    this.conflict.addEventListener("click", ({ target }) => target.dataset.choose && this.choose(target.dataset.choose));
    this.guard(form);
    for (const event of ["online", "focus"]) addEventListener(event, () => this.save());
    // Not queued: the page may be gone before an earlier request returns.
    const leave = () => this.unsaved && this.send();
    addEventListener("pagehide", leave);
    document.addEventListener("visibilitychange", () => (document.hidden ? leave() : this.save()));
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && ["failed", "unsent", "conflict"].includes(this.state)) event.preventDefault();
    });
  }

  unfold() {
    this.form.closest("details")?.setAttribute("open", "");
  }

  restore(fields, restoreQuotes) {
    this.seen = { ...JSON.parse(fields.get("seen")), [this.tab]: 0 };
    for (const control of this.form.querySelectorAll("input:not([type=hidden]), textarea, select")) {
      if (control.matches("input")) control.checked = fields.getAll(control.name).includes(control.value);
      else control.value = fields.get(control.name) ?? "";
      if (control.matches("textarea") && control.value) control.closest("details")?.setAttribute("open", "");
    }
    restoreQuotes(fields.getAll("quotes"));
  }

  fields(withAnswers) {
    this.form.elements.seen.value = JSON.stringify(this.seen);
    const all = [...new FormData(this.form)].filter(([name]) => name !== "csrfmiddlewaretoken");
    const chosen = withAnswers ? all : all.filter(([name]) => name === "seen" || name === "change");
    return new URLSearchParams([...chosen, ["tab", this.tab], ["author", this.root.dataset.author]]);
  }

  edited() {
    this.seen[this.tab]++;
    if (this.state !== "finished") sessionStorage.setItem(this.key, this.fields(true));
    if (!this.state || this.state === "saved") this.show("saving");
    this.saveIn(PAUSE_MS);
  }

  saveIn(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), delay);
  }

  // One request at a time. Resolves to how the draft then stands.
  save() {
    return (this.queue = this.queue.then(() => this.send()));
  }

  async send() {
    const edit = this.seen[this.tab];
    let answer;
    try {
      answer = await (await post(this.root.dataset.keep, this.fields(this.unsaved))).json();
    } catch {
      answer = { state: "failed" };
    }
    const state = answer.state in WORDS ? answer.state : "failed";
    if (state === "conflict" && this.tab in answer.seen) return "saved"; // Overtaken by this tab's own later edit.
    if (state === "saved") this.saved = Math.max(this.saved, edit);
    if (!this.unsaved || state === "finished") sessionStorage.removeItem(this.key);

    this.theirs = answer.seen;
    if (state !== "failed") this.conflict.hidden = state !== "conflict";
    if (state === "conflict") this.conflict.querySelector("[data-theirs]").textContent = answer.theirs || "(Nothing: it has been sent.)";
    if (state === "conflict" && this.unsaved) this.unfold();

    if (state === "saved") this.show(this.unsaved ? "saving" : this.saved || "restored" in this.root.dataset ? "saved" : "");
    else if (state !== "failed") this.show(state);
    else if (this.unsaved && this.state !== "unsent") this.show("failed");
    this.saveIn(state === "failed" ? RETRY_MS : state === "saved" && this.unsaved ? PAUSE_MS : HEARTBEAT_MS);
    return state;
  }

  show(state) {
    const line = this.root.querySelector("[data-draft-state]");
    if (state !== this.state) line.textContent = WORDS[state] ?? "";
    line.classList.toggle("unsaved", !CALM.includes(state));
    this.state = state;
  }

  choose(whose) {
    if (whose === "mine") {
      Object.assign(this.seen, this.theirs);
      this.edited();
      this.form.querySelector("button:not([type=button])").focus();
      return this.save();
    }
    this.letGo();
    location.replace(location.pathname);
  }

  letGo() {
    this.saved = this.seen[this.tab];
    sessionStorage.removeItem(this.key);
  }

  // Saves a round trip. If anything stands in the way, the form goes the long way, which shows what it is.
  async storedAtOnce() {
    if (!("sendsAtOnce" in this.form.dataset) || !CALM.includes(this.state ?? "")) return false;
    await this.queue;
    clearTimeout(this.timer); // A save that overtook the verdict would be told that the form is finished.
    const boxes = [...this.form.querySelectorAll("textarea")];
    for (const box of boxes) box.readOnly = true; // Words that were typed now would not go with it.
    this.show("sending");
    try {
      const response = await withSeconds((seconds) => post(this.form.action, [...this.fields(true), ["seconds", seconds]]));
      if ((await response.json()).stored) return true;
    } catch {
      // The page says why, and the long way tries again.
    }
    for (const box of boxes) box.readOnly = false;
    return false;
  }

  // Sent while offline or signed out, a form would leave for an error page and take its answers along.
  guard(form) {
    let checking, cleared;
    form.addEventListener("submit", async (event) => {
      if (cleared) return;
      event.preventDefault();
      if (checking) return;
      checking = true;
      await this.pending;
      if (await this.storedAtOnce()) {
        this.letGo();
        checking = false;
        return location.replace(form.action);
      }
      const state = await this.save();
      checking = false;
      if (state === "failed") return this.show("unsent");
      if (state === "conflict") return this.conflict.focus();
      this.letGo();
      cleared = true;
      form.requestSubmit(event.submitter);
      cleared = false;
    });
  }
}
