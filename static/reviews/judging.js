// Brings a judgement form to life: it saves itself, and takes quotes from the transcript.
import { Draft } from "./draft.js";
import { QuoteList } from "./quote_list.js";
import { offerQuoting } from "./quoting.js";

const root = document.querySelector(".judgement");
if (root) {
  const draft = new Draft(root);
  const quotes = new QuoteList(root, draft);
  draft.start((tokens) => quotes.restore(tokens));
  offerQuoting(root, quotes);
}
