// Counts the time that this page is visible and in use, and reports it. The server caps it by the wall clock.
const IDLE_AFTER = 5 * 60_000; // A slow reader can spend minutes on one screen without touching anything.
const REPORT_EVERY = 30_000;
const LONGEST_STEP = 5000; // A longer gap between two looks at the clock means that the computer slept.
const SIGNS_OF_USE = ["pointermove", "pointerdown", "keydown", "input", "wheel", "scroll", "focusin", "selectionchange"];

const page = document.querySelector("[data-clock]")?.dataset;
let lookedAt = performance.now();
let usedAt = lookedAt;
let visible = !document.hidden;
let unsent = 0;

function count() {
  const now = performance.now();
  if (visible) unsent += Math.max(0, Math.min(now, usedAt + IDLE_AFTER, lookedAt + LONGEST_STEP) - lookedAt);
  lookedAt = now;
}

function takeSeconds() {
  count();
  const seconds = Math.max(0, Math.round(unsent / 1000));
  unsent -= seconds * 1000;
  return seconds;
}

// For a request that carries the last seconds along. If it fails, they go with the next.
export async function withSeconds(send) {
  const seconds = takeSeconds();
  try {
    return await send(seconds);
  } catch (error) {
    unsent += seconds * 1000;
    throw error;
  }
}

async function report() {
  const seconds = page && takeSeconds();
  if (!seconds) return;
  const response = await fetch(page.clock, {
    method: "POST",
    keepalive: true,
    body: new URLSearchParams({ seconds, ...("judging" in page && { judging: 1 }) }),
    headers: {
      "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "",
      "X-Background": "1", // It reports by itself, which must not put off an idle sign-out.
    },
  }).catch(() => null);
  if (!response?.ok || response.redirected) unsent += seconds * 1000; // It goes with the next report.
}

function used() {
  count();
  usedAt = lookedAt;
}

for (const name of SIGNS_OF_USE) document.addEventListener(name, used, { capture: true, passive: true });
document.addEventListener("visibilitychange", () => {
  used();
  visible = !document.hidden;
  report();
});
// A verdict or a skip carries its last seconds, so that it is not counted before they are, nor its time estimated.
addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (!(page && "judging" in page && "clocked" in form.dataset)) return report();
  if (defaultPrevented) return;
  const field = form.elements.seconds ?? form.appendChild(document.createElement("input"));
  Object.assign(field, { type: "hidden", name: "seconds", value: takeSeconds() });
});
addEventListener("pagehide", () => report());
setInterval(count, 1000);
setInterval(report, REPORT_EVERY);
