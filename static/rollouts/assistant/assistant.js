// "Ask where…": sends a question about the transcript and lists the passages. The viewer follows their links.

const asking = new WeakMap();

function partsOf(element) {
  const viewer = element.closest(".viewer");
  const panel = viewer.querySelector(".answer");
  return { viewer, panel, holder: panel.firstElementChild, field: viewer.querySelector(".ask [name=question]") };
}

function say(holder, text) {
  holder.replaceChildren(Object.assign(document.createElement("p"), { textContent: text }));
}

async function ask(form) {
  const { viewer, panel, holder, field } = partsOf(form);
  const question = field.value.trim();
  if (!question) return close(form);
  if (asking.get(viewer)?.question === question) return; // A second Enter must not pay for it twice.
  const mine = { question };
  asking.set(viewer, mine);
  panel.hidden = false;
  say(holder, "Looking…");

  const body = new FormData(form);
  // Signing in again in another tab changes the token, and only the cookie has the new one.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token) body.set("csrfmiddlewaretoken", token);
  const query = new URLSearchParams({ show: "ask", name: viewer.dataset.name });
  const response = await fetch(`${viewer.dataset.url}?${query}`, { method: "POST", body, headers: { "HX-Request": "true" } }).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text().catch(() => null) : null;
  document.dispatchEvent(new CustomEvent("request-finished", { detail: { ok: html !== null, status: response?.status } }));
  if (asking.get(viewer) !== mine) return;
  asking.delete(viewer);
  if (html === null) return say(holder, "No answer came. Press Enter in the box to ask again.");
  holder.innerHTML = html;
  panel.scrollTop = 0;
}

function close(element) {
  const { viewer, panel, holder } = partsOf(element);
  asking.delete(viewer);
  panel.hidden = true;
  holder.replaceChildren();
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".viewer .ask")) return;
  event.preventDefault();
  ask(event.target);
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".viewer .answer > button")) return;
  close(target);
  partsOf(target).field.focus();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.closest(".viewer .ask, .viewer .answer")) {
    const { viewer, holder, field } = partsOf(target);
    if (key === "Escape") {
      close(target);
      return (viewer.querySelector(".arrived") ?? viewer.querySelector(".passage"))?.focus({ preventScroll: true });
    }
    const by = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (by) {
      event.preventDefault();
      const stops = [field, ...holder.querySelectorAll("a")];
      return stops[stops.indexOf(target) + by]?.focus();
    }
  }
  if (key.toLowerCase() !== "a" || "keysOff" in document.body.dataset) return;
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return;
  const field = (target.closest(".viewer.live") ?? document).querySelector(".ask [name=question]");
  if (!field) return;
  event.preventDefault();
  field.focus();
  field.select();
});
