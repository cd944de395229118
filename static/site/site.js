// What every page needs: errors take the focus, and a failed background request is shown.
(() => {
  const banner = document.getElementById("request-failed");

  function showFailure(...parts) {
    if (!banner.hidden && banner.firstChild?.textContent === parts[0]) return; // A retry is not announced again.
    banner.replaceChildren(...parts);
    banner.hidden = false;
  }

  function signInLink() {
    return Object.assign(document.createElement("a"), { href: "/accounts/login/", target: "_blank", textContent: "Sign in again in another tab" });
  }

  function focusErrors(root) {
    root.querySelector(".error-summary")?.focus();
  }

  focusErrors(document);
  document.addEventListener("htmx:afterSwap", (event) => focusErrors(event.target));

  document.addEventListener("htmx:beforeSwap", (event) => {
    if (new URL(event.detail.xhr.responseURL).pathname === "/accounts/login/") {
      event.detail.shouldSwap = false;
      event.detail.isError = true;
    }
  });

  function report({ ok, status }) {
    if (ok) banner.hidden = true;
    else if (!status || [502, 503, 504].includes(status)) showFailure("The server cannot be reached. What you typed is still on this page.");
    else if (status === 200 || status === 403) showFailure("You have been signed out. ", signInLink(), ", then carry on here.");
    else showFailure(`The server refused the last request (error ${status}). What you typed is still on this page.`);
  }

  document.addEventListener("htmx:afterRequest", ({ detail }) => report({ ok: detail.successful, status: detail.xhr.status }));
  // Scripts that call fetch themselves send this.
  document.addEventListener("request-finished", ({ detail }) => report(detail));

  // Signing in again changes the token, which would spoil every form that is still open.
  function renewTokens() {
    const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
    if (token) document.querySelectorAll("[name=csrfmiddlewaretoken]").forEach((field) => (field.value = token));
  }

  document.addEventListener("submit", renewTokens, true);
  document.addEventListener("htmx:confirm", renewTokens);

  // An open menu covers the page, so it closes on Escape, and when the pointer or the focus goes elsewhere.
  const openMenu = () => document.querySelector(".menu[open]");
  for (const kind of ["click", "focusin"]) {
    document.addEventListener(kind, ({ target }) => {
      if (openMenu()?.contains(target) === false) openMenu().open = false;
    });
  }
  document.addEventListener("keydown", ({ key }) => {
    const menu = key === "Escape" && openMenu();
    if (menu) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  });

  // A field's error link lands on its wrapper; the control inside is what the person needs.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".error-summary a");
    const control = link && document.querySelector(link.hash)?.querySelector("input:not([type=hidden]), select, textarea, [data-takes-focus]");
    if (control) {
      event.preventDefault();
      control.focus();
    }
  });
})();
