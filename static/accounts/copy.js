// The button stays hidden without JavaScript, where the link can still be selected by hand.
for (const button of document.querySelectorAll("[data-copy]")) {
  const input = document.getElementById(button.dataset.copy);
  button.hidden = false;
  input.addEventListener("focus", () => input.select());
  button.addEventListener("click", async () => {
    input.select();
    try {
      await navigator.clipboard.writeText(input.value);
      button.textContent = "Copied";
    } catch {
      // Browsers offer the clipboard only over HTTPS and on this computer.
      button.textContent = "Press Ctrl+C";
    }
  });
}
