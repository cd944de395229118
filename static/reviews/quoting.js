// Offers the clauses for a selection: in a small menu beside it, or in the keyboard's picker.
import { Picker } from "./picker.js";
import { selectedPieces, whyUnquotable } from "./selection.js";

const SETTLE_MS = 200;
const NOTICE_MS = 4_000;

export function offerQuoting(root, quotes) {
  const { viewer } = quotes;
  const [menu, dialog, notice] = root.querySelector("[data-quoting]").content.cloneNode(true).children;
  root.closest("main").append(menu, dialog, notice);
  const picker = new Picker(dialog, viewer);
  let [pieces, pressed, timer, noticeTimer] = [[], false];

  const problemIn = (panel, text) => (panel.querySelector(".field-error").textContent = text);
  const backTo = (at) => viewer.passage(at)?.focus({ preventScroll: true });

  function showMenu() {
    if (pressed || dialog.open || menu.contains(document.activeElement)) return;
    pieces = selectedPieces(viewer);
    menu.hidden = !pieces.length;
    const refusal = menu.hidden && whyUnquotable(viewer);
    if (refusal) tell(refusal, "warning");
    if (menu.hidden) return;
    problemIn(menu, "");
    const box = getSelection().getRangeAt(0).getBoundingClientRect();
    const below = box.bottom + 8 + menu.offsetHeight < innerHeight || box.top < menu.offsetHeight + 8;
    const top = below ? Math.min(box.bottom + 8, innerHeight - 80) : box.top - menu.offsetHeight - 8;
    menu.style.top = `${scrollY + top}px`;
    menu.style.left = `${scrollX + Math.max(8, Math.min(box.left, innerWidth - menu.offsetWidth - 24))}px`;
  }

  function closeMenu() {
    const hadFocus = menu.contains(document.activeElement);
    menu.hidden = true;
    getSelection().removeAllRanges();
    if (hadFocus) backTo(pieces[0].at);
  }

  async function quote(panel, chosen, clause) {
    if (!chosen.length) return problemIn(panel, "Select some words first.");
    const problem = await quotes.add(chosen, clause);
    if (problem) {
      const way = panel === menu && problem.startsWith("Those words") ? " Press Enter to choose from the exact text." : "";
      if (way) backTo(chosen[0].at);
      return problemIn(panel, problem + way);
    }
    if (panel === menu) closeMenu();
    else dialog.close();
    backTo(chosen[0].at);
    quotes.draft.unfold();
    tell(`Quoted against ${clause}, and listed in your form.`, "success");
  }

  function tell(text, tone) {
    for (const name of ["success", "warning"]) notice.classList.toggle(name, name === tone);
    notice.textContent = text;
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => (notice.textContent = ""), NOTICE_MS);
  }

  for (const [panel, chosen] of [[menu, () => pieces], [dialog, () => picker.pieces()]]) {
    const buttons = [...panel.querySelectorAll("[data-clause]")];
    panel.addEventListener("click", ({ target }) => {
      const button = target.closest("[data-clause]");
      if (button) quote(panel, chosen(), button.dataset.clause);
    });
    panel.addEventListener("keydown", (event) => {
      const position = buttons.indexOf(event.target);
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key !== "Escape") event.stopPropagation(); // The page's own shortcuts wait.
      if (/^[1-9]$/.test(event.key)) buttons[event.key - 1]?.click();
      else if (step && position >= 0) buttons.at((position + step) % buttons.length).focus();
      else return;
      event.preventDefault();
    });
  }

  menu.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the selection.
  const settle = () => {
    clearTimeout(timer);
    timer = setTimeout(showMenu, SETTLE_MS);
  };
  document.addEventListener("selectionchange", settle);
  document.addEventListener("pointerdown", ({ target }) => (pressed = !menu.contains(target)));
  for (const name of ["pointerup", "pointercancel"]) {
    document.addEventListener(name, () => {
      if (pressed) settle();
      pressed = false;
    });
  }

  // Before the page's shortcuts: while the menu shows numbers, they choose a clause and not a verdict.
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape" && !menu.hidden) return closeMenu();
    if (menu.contains(target) || target.closest("dialog, textarea, select, input:not([type=radio], [type=checkbox])")) return;
    const keysOn = !("keysOff" in document.body.dataset);
    const asked = keysOn && key.toLowerCase() === "q";
    if (asked && menu.hidden) showMenu();
    if (!menu.hidden && keysOn && /^[1-9]$/.test(key)) menu.querySelectorAll("[data-clause]")[key - 1]?.click();
    else if (!menu.hidden && asked) menu.querySelector("[data-clause]").focus();
    else if (asked || (key === "Enter" && target.matches(".passage"))) {
      const passage = target.closest(".passage") ?? viewer.inView();
      if (!viewer.root.contains(passage)) return;
      menu.hidden = true;
      problemIn(dialog, "");
      picker.open(passage).catch(() => {}); // The failure is on the page already.
    } else return;
    event.preventDefault();
  }, true);
}
