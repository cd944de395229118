// A draft stays in the tab's storage only until the server has it. This sends what an earlier page left unsaved.
import { post } from "./post.js";

const PREFIX = "draft:";
const left = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));

async function send() {
  const signOut = document.querySelector("form[action='/accounts/logout/']");
  for (const key of signOut ? left() : []) {
    const url = key.slice(PREFIX.length);
    if (document.querySelector(`[data-keep="${url}"]`)) continue; // Its own form takes it back.
    try {
      const { state } = await (await post(url, sessionStorage.getItem(key))).json();
      if (state !== "conflict") sessionStorage.removeItem(key); // A conflict waits for its author to choose.
    } catch ({ status }) {
      if (status === 404) sessionStorage.removeItem(key); // It is not, or no longer, theirs to see.
    }
  }
}

send();
addEventListener("online", send);
document.addEventListener("submit", ({ target }) => {
  if (target.matches("[action='/accounts/logout/']")) left().forEach((key) => sessionStorage.removeItem(key));
});
