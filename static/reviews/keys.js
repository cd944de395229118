// Shortcuts: an element with data-key is pressed by that key, and Ctrl+Enter sends the verdict.
document.addEventListener("keydown", (event) => {
  if (event.repeat) return; // A held key must not confirm cases unread.
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    (event.target.closest("form") ?? document.querySelector("[data-submit-key]"))?.requestSubmit();
    return;
  }
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = [...document.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key === event.key.toLowerCase() && element.checkVisibility(),
  );
  if (target) {
    event.preventDefault();
    target.focus();
    target.click();
  }
});
