// Tells the server when the person is at work, and covers the page once their session has ended.
// The page stays as it is beneath the cover, so nothing typed is lost.
const REPORT_EVERY = 60_000;
const ASK_EVERY = 5_000; // While covered and in view, or while the server cannot be reached.

const mark = document.querySelector(".viewer-mark");
let reportedAt = Date.now(); // Loading the page counted.
let askAt = reportedAt + REPORT_EVERY;
let used = false;
let cover;

function makeCover() {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const dialog = make("dialog", { className: "signed-out", ariaLabel: "You are signed out" });
  dialog.append(
    make("h2", { textContent: "You are signed out" }),
    make("p", { textContent: "This happens after a while without activity. Sign in again, then come back to this tab: the page and what you typed will be as you left them." }),
    make("a", { className: "button", href: "/accounts/login/", target: "_blank", textContent: "Sign in again in another tab" }),
  );
  dialog.addEventListener("close", () => cover === dialog && dialog.showModal()); // Escape does not uncover it.
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// The server decides, since the person may be busy in another tab.
async function ask({ active = false } = {}) {
  askAt = Date.now() + ASK_EVERY;
  const response = await fetch("/accounts/presence/", { headers: active ? {} : { "X-Background": "1" } }).catch(() => null);
  const answer = response?.ok && (await response.json().catch(() => null));
  if (!answer) return;
  if (answer.person !== mark.dataset.person) {
    cover ??= makeCover();
    return;
  }
  const lifted = cover;
  cover = undefined;
  lifted?.close();
  lifted?.remove();
  askAt = Date.now() + (answer.seconds ?? Infinity) * 1000;
}

function tick() {
  const now = Date.now(); // The wall clock, which also runs while the computer sleeps.
  const when = `${new Date(now).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  for (const text of mark.querySelectorAll("[data-when]")) if (text.textContent !== when) text.textContent = when;
  if (used && now - reportedAt >= REPORT_EVERY) {
    [used, reportedAt] = [false, now];
    ask({ active: true });
  } else if (now >= askAt && !(cover && document.hidden)) ask();
}

if (mark) {
  for (const kind of ["keydown", "input", "pointerdown", "pointermove", "wheel"]) {
    document.addEventListener(kind, ({ isTrusted }) => (used ||= isTrusted && !cover), { capture: true, passive: true });
  }
  // A retry that a script set off is not a person at work.
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (!detail.triggeringEvent?.isTrusted) detail.headers["X-Background"] = "1";
  });
  addEventListener("focus", () => cover && ask());
  tick();
  setInterval(tick, 1000);
}
