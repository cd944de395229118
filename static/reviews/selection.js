// What the reader has selected in a transcript, as one piece for each passage that it touches.
const MOST_PIECES = 10;
const LINES = "td, th, li, p, pre, .pair > span, .text";
const bare = (text) => text.replace(/\s+/g, "");

export function selectedPieces(viewer) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.rangeCount) return [];
  const range = selection.getRangeAt(0);
  const touched = [...viewer.root.querySelectorAll(".passage")].filter((passage) => range.intersectsNode(passage));
  const pieces = touched.map((passage) => pieceOf(passage, range)).filter(Boolean);
  if (pieces.length) return pieces.length > MOST_PIECES ? [] : pieces;
  // A label alone, such as "Failed", is the page's wording too. It stands for the passage under it.
  const labelled = touched.find((one) => [...one.querySelectorAll(".passage-label")].some((label) => textIn(label, range).trim()));
  return labelled?.querySelector(".text") ? [{ at: labelled.dataset.at, selection: "", near: 0, earlier: 0 }] : [];
}

// For a selection that gave no pieces. Empty if it is not in the transcript.
export function whyUnquotable(viewer) {
  const selection = getSelection();
  if (selection.isCollapsed || !String(selection).trim() || !viewer.root.contains(selection.anchorNode)) return "";
  const touched = [...viewer.root.querySelectorAll(".passage")].filter((passage) => selection.containsNode(passage, true));
  if (touched.length > MOST_PIECES) return `That is too much for one quote. Select within ${MOST_PIECES} passages.`;
  return "Those words are not part of the transcript, so they cannot be quoted. Select what was said or done.";
}

function pieceOf(passage, range) {
  const selected = (selector) => [...passage.querySelectorAll(selector)].filter((one) => textIn(one, range).trim());
  const blocks = selected(".text:not(.as-sentence, .as-image)");
  const at = passage.dataset.at;
  // "Opened answer-key.txt" is the page's wording. What it quotes is the action itself.
  const [sentence] = selected(".is-call > .passage-label, .as-sentence");
  if (sentence) return { at, selection: "", near: sentence.dataset.start ?? 0, earlier: 0 };
  if (!blocks.length) return null;

  const selection = blocks.map((block) => textIn(block, range)).join("\n").trim();
  const before = new Range();
  before.setStart(blocks[0], 0);
  if (blocks[0].contains(range.startContainer)) before.setEnd(range.startContainer, range.startOffset);
  return { at, selection, near: blocks[0].dataset.start, earlier: bare(String(before)).split(bare(selection)).length - 1 };
}

// With a line break between cells and paragraphs, which Range.toString would run together.
function textIn(element, range) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  let [text, line] = ["", null];
  for (let node; (node = walker.nextNode()); ) {
    if (!range.intersectsNode(node)) continue;
    if (node.nodeName === "BR") text += "\n";
    if (node.nodeType !== Node.TEXT_NODE) continue;
    const own = node.parentElement.closest(LINES);
    if (line && own !== line) text += "\n";
    line = own;
    text += node.data.slice(node === range.startContainer ? range.startOffset : 0, node === range.endContainer ? range.endOffset : undefined);
  }
  return text;
}
