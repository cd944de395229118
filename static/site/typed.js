// Keeps what is typed in a form[data-typed-by] in the tab's storage, until the server has accepted it.
const PREFIX = "typed:";
const SENDING = "typed-sending"; // Names the entry whose form has just left the page.
const SIGN_OUT = "form[action='/accounts/logout/']";
const RETRY_MS = 5_000;
const WORDS = {
  restored: "Not sent yet. This is what you had typed.",
  unsent: "Not sent. Your words are still here: send them again once you are online and signed in.",
  unsaved: "Not saved yet. It tries again by itself.",
};

const formOf = (element) => element.closest?.("form[data-typed-by]:has(textarea)");
const keyOf = (form) => `${PREFIX}${form.dataset.typedBy}:${new URL(form.action).pathname}`;
const controls = (form) => [...form.querySelectorAll("textarea, select, input[type=radio]:checked")];
const answers = (form) => JSON.stringify(controls(form).map(({ name, value }) => [name, value]));
const savesItself = (form) => form.hasAttribute("hx-post");

function say(form, state) {
  let line = form.querySelector("[data-sending-state]");
  if (!line) {
    line = Object.assign(document.createElement("p"), { className: "field-error", role: "alert" });
    form.querySelector("textarea").after(line);
  }
  if (line.dataset.sendingState !== state) line.textContent = WORDS[state] ?? "";
  line.dataset.sendingState = state;
  line.hidden = !state;
}

function restore(form) {
  const kept = sessionStorage.getItem(keyOf(form));
  if (!kept || kept === answers(form)) return;
  for (const [name, value] of JSON.parse(kept)) if (form.elements[name]) form.elements[name].value = value;
  form.querySelector("textarea").closest("details")?.setAttribute("open", "");
  if (!savesItself(form)) say(form, "restored");
}

function keep(form) {
  if (form.querySelector("textarea").value || savesItself(form)) sessionStorage.setItem(keyOf(form), answers(form));
  else sessionStorage.removeItem(keyOf(form));
}

// An accepted form redirects. A refused one does not, and one that was sent while signed out ends at the sign-in.
const [arrival] = performance.getEntriesByType("navigation");
const accepted = arrival?.redirectCount && arrival.type !== "back_forward" && document.querySelector(SIGN_OUT);
if (accepted) sessionStorage.removeItem(sessionStorage.getItem(SENDING));
sessionStorage.removeItem(SENDING);

const forms = () => [...document.forms].filter(formOf);
forms().forEach(restore);
// A reload must not send the refused words again in place of newer ones.
const refused = forms().find((form) => form.querySelector(".error-summary"));
if (refused && refused.action === location.href) history.replaceState(null, "", location.href);

document.addEventListener("input", ({ target }) => formOf(target) && keep(formOf(target)));

// Sent while offline or signed out, a form would leave for another page without a word.
let checking, cleared;
document.addEventListener("submit", async (event) => {
  if (event.target.matches(SIGN_OUT)) {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
  }
  const form = formOf(event.target);
  if (!form || savesItself(form) || cleared) return;
  event.preventDefault();
  if (checking) return;
  checking = true;
  const response = await fetch(location.href, { method: "HEAD", signal: AbortSignal.timeout(20_000) }).catch(() => null);
  checking = false;
  const ok = Boolean(response?.ok) && new URL(response.url).pathname !== "/accounts/login/";
  document.dispatchEvent(new CustomEvent("request-finished", { detail: { ok, status: response?.status } }));
  say(form, ok ? "" : "unsent");
  if (!ok) return;
  sessionStorage.setItem(SENDING, keyOf(form));
  cleared = true;
  form.requestSubmit(event.submitter);
  cleared = false;
});

// A form that htmx sends also saves its note on every input, so an input is how to try again.
function saveAgain() {
  for (const form of forms().filter(savesItself)) {
    if (!sessionStorage.getItem(keyOf(form))) continue;
    restore(form);
    form.querySelector("textarea").dispatchEvent(new Event("input"));
  }
}

document.addEventListener("htmx:load", saveAgain);
addEventListener("online", saveAgain);
setInterval(saveAgain, RETRY_MS);

document.addEventListener("htmx:beforeRequest", ({ target, detail }) => {
  const form = formOf(target);
  if (!form) return;
  const [key, sent] = [keyOf(form), answers(form)];
  detail.xhr.addEventListener("loadend", () => {
    const { status, responseURL } = detail.xhr;
    const ok = status === 200 && new URL(responseURL).pathname !== "/accounts/login/";
    if (ok && sessionStorage.getItem(key) === sent) sessionStorage.removeItem(key);
    if (!ok) form.querySelector("[role=status]").textContent = "";
    if (target === form) say(form, ok ? "" : "unsent");
    else if (!form.querySelector("[data-sending-state=unsent]")) say(form, ok ? "" : "unsaved");
  });
});
