// Choosing words by keyboard. A page has no caret, so the passage's exact text is offered in a box that has one.
const HIDING = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff]/g;
const SENT_AT_A_TIME = 100_000;

export class Picker {
  constructor(dialog, viewer) {
    this.dialog = dialog;
    this.viewer = viewer;
    this.box = dialog.querySelector("textarea");
    // A read-only box would hide its caret. Composed input cannot be refused, only undone.
    this.box.addEventListener("beforeinput", (event) => event.preventDefault());
    this.box.addEventListener("input", () => (this.box.value = this.shown));
    this.box.addEventListener("keydown", (event) => this.onKey(event));
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  }

  async open(passage) {
    const blocks = [...passage.querySelectorAll(".text")];
    const block = passage.querySelector("mark.current")?.closest(".text") ?? blocks.find((one) => one.getBoundingClientRect().bottom > 0);
    const reading = Number(block?.dataset.start ?? 0);
    this.at = passage.dataset.at;
    this.start = reading < SENT_AT_A_TIME / 2 ? 0 : reading;
    this.text = (await (await this.viewer.request({ show: "text", at: this.at, start: this.start })).json()).text;
    const points = [...this.text];
    // Character for character, so that offsets hold: the box would drop a CR, and controls would reorder the words.
    this.box.value = this.shown = this.text.replaceAll("\r\n", " \n").replace(HIDING, "□");
    this.sentences = [...new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(this.shown)]
      .filter(({ segment }) => segment.trim())
      .map(({ index, segment }) => [index + segment.length - segment.trimStart().length, index + segment.trimEnd().length]);
    this.dialog.querySelector("[data-partly]").hidden = !this.start && points.length < SENT_AT_A_TIME;
    this.dialog.showModal();
    const found = passage.querySelector("mark.current")?.textContent;
    const from = points.slice(0, reading - this.start).join("").length;
    const first = found ? Math.max(from, this.text.indexOf(found, from)) : from;
    this.select(this.sentences.find(([, end]) => end > first) ?? [0, 0]);
  }

  select([start, end]) {
    // A box scrolls to its caret as it takes the focus, and not to a selection.
    this.box.blur();
    this.box.setSelectionRange(start, start);
    this.box.focus();
    this.box.setSelectionRange(start, end, "forward");
  }

  onKey(event) {
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const { selectionStart } = this.box;
    if (event.key === "Enter") this.dialog.querySelector("[data-clause]").focus();
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = event.key === "ArrowDown"
        ? this.sentences.find(([start]) => start > selectionStart)
        : this.sentences.findLast(([start]) => start < selectionStart);
      if (next) this.select(next);
    } else return;
    event.preventDefault();
  }

  // The server counts code points, and the browser counts UTF-16 units.
  pieces() {
    const { selectionStart, selectionEnd } = this.box;
    const selection = this.text.slice(selectionStart, selectionEnd);
    const near = this.start + [...this.text.slice(0, selectionStart)].length;
    return selection.trim() ? [{ at: this.at, selection, near, earlier: 0 }] : [];
  }
}
