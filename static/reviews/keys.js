// Shortcuts: an element with data-key is pressed by that key, and Ctrl+Enter sends the verdict.
(() => {
  const TYPING = "textarea, select, input:not([type=radio], [type=checkbox])";
  const find = (selector) => document.querySelector(selector);
  const keysOff = () => "keysOff" in document.body.dataset;
  document.documentElement.classList.add("scripted");

  function switchKeys(on) {
    document.body.toggleAttribute("data-keys-off", !on);
    if (find("[data-keys-switch]")) find("[data-keys-switch]").checked = on;
    letTabReachPassages();
  }

  // Without J and K, Tab is the only way to a passage.
  function letTabReachPassages() {
    const [from, to] = keysOff() ? [-1, 0] : [0, -1];
    document.querySelectorAll(`.passage[tabindex="${from}"]`).forEach((passage) => (passage.tabIndex = to));
  }

  switchKeys(localStorage.getItem("keys") !== "off");
  find("[data-keys-switch]")?.addEventListener("change", ({ target }) => {
    localStorage.setItem("keys", target.checked ? "on" : "off");
    switchKeys(target.checked);
  });
  find("[data-show-keys]")?.addEventListener("click", () => find(".key-list").showModal());

  // Where the reader was in the transcript, for as long as they are away at the verdict.
  let reading = null;
  const jump = find("[data-jump]");

  function leaveTranscript() {
    if (reading) return;
    reading = { top: scrollY, address: document.activeElement.closest(".passage")?.dataset.at };
    jump.firstElementChild.textContent = "Back to where I was";
  }

  function forgetPlace() {
    reading = null;
    jump.firstElementChild.textContent = "Go to the verdict";
  }

  jump?.addEventListener("click", (event) => {
    event.preventDefault();
    if (reading) {
      const { top, address } = reading;
      forgetPlace();
      scrollTo({ top });
      const inView = [...document.querySelectorAll(".passage")].find((one) => one.getBoundingClientRect().bottom > 60);
      (find(`.passage[data-at="${address}"]`) ?? inView)?.focus({ preventScroll: true });
    } else {
      leaveTranscript();
      (find("#verdict [name=label]:checked") ?? find("#verdict [name=label]")).focus({ preventScroll: true });
      find("#verdict").scrollIntoView();
    }
  });
  document.addEventListener("focusin", ({ target }) => reading && target.closest(".passage") && forgetPlace());

  let beforeScope;
  const scopeButton = find("[data-show-scope]");
  scopeButton?.addEventListener("click", () => {
    const side = find(".reading-side");
    const folds = scopeButton.checkVisibility();
    const show = folds ? scopeButton.ariaExpanded !== "true" : document.activeElement !== side;
    if (folds) scopeButton.ariaExpanded = String(show);
    if (show) beforeScope = document.activeElement;
    if (!show && beforeScope === document.body) side.blur();
    (show ? side : beforeScope)?.focus({ preventScroll: true });
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (key === "Tab") return letTabReachPassages();
    if (event.repeat || event.defaultPrevented || event.isComposing) return; // A held key must not confirm cases unread.
    if (target.closest("dialog, [role=dialog]")) return;
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      return (target.closest("form[method=post]") ?? find("[data-submit-key]"))?.requestSubmit();
    }
    if (key === "Escape" && target.matches("form:has(.judgement) textarea")) {
      const field = target.closest(".field");
      field.tabIndex = -1;
      return field.focus();
    }
    if (keysOff() || target.matches(TYPING) || event.ctrlKey || event.metaKey || event.altKey) return;
    const control = [...document.querySelectorAll("[data-key]")].find(
      (element) => element.dataset.key === key.toLowerCase() && (element === scopeButton || element.checkVisibility()),
    );
    if (!control) return;
    event.preventDefault();
    if (jump && control.closest("#verdict") && !target.closest("#verdict")) leaveTranscript();
    if (!control.closest(".side-tools")) control.focus();
    control.click();
  });
})();
