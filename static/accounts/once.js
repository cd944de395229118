// A double click would drop the first answer, and with it links that are shown only once.
const PAUSE_MS = 20_000;
for (const form of document.querySelectorAll("form[data-once]")) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < PAUSE_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}
