// The transcript viewer: loads folded parts, searches, and takes the reader to a place.
// Any link with data-place="address:start:end" leads into the nearest viewer, or else the page's first.

const SEARCH_DELAY_MS = 250;
const TURNS_AT_A_TIME = 40;

export class Viewer {
  constructor(root) {
    this.root = root;
    this.exact = false;
    this.loading = new WeakMap();
    this.hits = root.querySelector(".hits");
    this.field = root.querySelector("[type=search]");
    // Only when the reader comes from above: filling a gap that is behind them would pull the page away.
    this.approach = new IntersectionObserver(
      (entries) => entries.forEach(({ target, isIntersecting, boundingClientRect }) => {
        if (isIntersecting && boundingClientRect.top > innerHeight / 2) this.fill(target).catch(() => {});
      }),
      { rootMargin: "0px 0px 400px" },
    );
    this.settle(root);
    if (this.field) this.wireRail();
    root.addEventListener("click", (event) => this.onClick(event));
  }

  async request(parameters) {
    const query = new URLSearchParams({ name: this.root.dataset.name, exact: Number(this.exact), ...parameters });
    const response = await fetch(`${this.root.dataset.url}?${query}`, { headers: { "HX-Request": "true" } }).catch(() => null);
    const ok = Boolean(response?.ok && !response.redirected);
    document.dispatchEvent(new CustomEvent("request-finished", { detail: { ok, status: response?.status } }));
    if (!ok) throw new Error("A part of the transcript could not be loaded.");
    return response;
  }

  async html(parameters) {
    const holder = document.createElement("template");
    holder.innerHTML = await (await this.request(parameters)).text();
    return holder.content;
  }

  // Puts a fragment in an element's place, once, however often it is asked for. Resolves to the first new element.
  replace(element, parameters) {
    if (!this.loading.has(element)) {
      const swap = this.html(parameters).then((content) => {
        const added = [...content.children];
        const hadFocus = element.contains(document.activeElement);
        element.replaceWith(content);
        added.forEach((one) => this.settle(one));
        if (hadFocus) focusOn(added.find((one) => !one.matches(".gap, .fold")));
        return added[0];
      });
      this.loading.set(element, swap.finally(() => this.loading.delete(element)));
    }
    return this.loading.get(element);
  }

  settle(element) {
    const within = (selector) => [element, ...element.querySelectorAll(selector)].filter((one) => one.matches(selector));
    if (this.root.dataset.url) within(".gap").forEach((gap) => this.approach.observe(gap));
    // Text that turns out to fit needs no fold.
    const fitting = within(".clamped").filter((passage) => {
      const body = passage.querySelector(".passage-body");
      return body.clientHeight && body.scrollHeight <= body.clientHeight + 40;
    });
    fitting.forEach(unclamp);
  }

  fill(gap, from = gap.dataset.first) {
    const { section, first, last } = gap.dataset;
    return this.replace(gap, { show: "turns", section, first, last, from });
  }

  async turn(section, number) {
    for (let tries = 0; tries < 4; tries++) {
      const found = this.root.querySelector(`[data-turn="${section}${number}"]`);
      if (found) return found;
      const gap = [...this.root.querySelectorAll(`.gap[data-section="${section}"]`)].find(
        ({ dataset }) => Number(dataset.first) <= number && number <= Number(dataset.last),
      );
      if (gap) await this.fill(gap, number);
    }
    return null;
  }

  passage(address) {
    return this.root.querySelector(`.passage[data-at="${address}"]`);
  }

  async reveal(place, { focus = true } = {}) {
    const [address, start, end] = place.split(":");
    const visit = (this.visit = Symbol());
    if (!this.passage(address)) {
      const { path } = await (await this.request({ show: "place", at: address })).json();
      for (const [section, number] of path) await this.turn(section, number);
    }
    const earlier = this.root.querySelector(".transcript mark.current")?.closest(".passage");
    if (earlier && earlier.dataset.at !== address) await this.replace(earlier, { show: "passage", at: earlier.dataset.at });
    await this.loading.get(this.passage(address));
    if (visit !== this.visit) return;
    let passage = this.passage(address);
    if (Number(end) > Number(start)) passage = await this.replace(passage, { show: "passage", at: address, start, end });
    openAround(passage);
    this.root.querySelector(".arrived")?.classList.remove("arrived");
    passage.classList.add("arrived");
    const mark = passage.querySelector("mark.current");
    (mark ?? passage).scrollIntoView({ block: mark ? "center" : "start" });
    if (focus) passage.focus({ preventScroll: true });
  }

  async followHash() {
    const label = location.hash.match(new RegExp(`^#${this.root.dataset.name}-([\\d.]+)$`))?.[1];
    if (!label || document.getElementById(location.hash.slice(1))) return;
    let [turn, sections] = [null, [""]];
    for (const number of label.split(".")) {
      turn = await this.turn(sections[0], Number(number));
      if (!turn) return;
      sections = [...turn.querySelectorAll(":scope > .subagent")].map((agent) => agent.dataset.prefix);
    }
    openAround(turn);
    turn.scrollIntoView();
  }

  onClick({ target }) {
    const control = target.closest("button, .term");
    const passage = target.closest(".passage");
    if (!control) return;
    const { dataset } = control;
    if (control.matches(".term")) control.ariaExpanded = String(control.ariaExpanded !== "true");
    else if ("unclamp" in dataset) focusOn(unclamp(passage));
    else if ("exact" in dataset) this.toggleExact(passage);
    else if ("turns" in dataset) {
      const gap = control.closest(".gap");
      this.fill(gap, dataset.turns ? gap.dataset.last - TURNS_AT_A_TIME + 1 : undefined);
    } else if ("unfold" in dataset) {
      const fold = control.closest(".fold");
      const exact = Number(passage.matches(".exact"));
      this.replace(fold, { show: "fold", at: passage.dataset.at, exact, ...fold.dataset, ...(dataset.unfold && { from_end: 1 }) });
    } else if ("more" in dataset) {
      this.replace(control.closest("li"), { ...Object.fromEntries(new URLSearchParams(dataset.more)), q: this.field.value });
    }
  }

  toggleExact(passage) {
    return this.replace(passage, { show: "passage", at: passage.dataset.at, exact: Number(!passage.matches(".exact")) });
  }

  wireRail() {
    let timer;
    this.field.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.search(), SEARCH_DELAY_MS);
    });
    this.field.form.addEventListener("submit", async (event) => {
      event.preventDefault();
      clearTimeout(timer);
      await this.search();
      const links = [...this.hits.querySelectorAll("a")];
      const next = links[links.findIndex((link) => link.ariaCurrent) + 1] ?? links[0];
      if (next) this.follow(next, { focus: false });
    });
    this.root.querySelector("[data-all-exact]").addEventListener("change", ({ target }) => this.showAll(target.checked));

    const outline = this.root.querySelector(".outline");
    const load = () => {
      const holder = outline.querySelector("[data-outline=later]");
      if (!holder || !outline.open) return;
      holder.dataset.outline = "";
      this.html({ show: "outline" }).then((found) => holder.replaceChildren(found), () => (holder.dataset.outline = "later"));
    };
    outline.addEventListener("toggle", load);
    // Beside the text it is always open; above the text it would push the task off the screen.
    let wide;
    new ResizeObserver(() => {
      const now = getComputedStyle(outline.parentElement).position === "sticky";
      if (now !== wide) outline.open = wide = now;
      load();
    }).observe(this.root);
  }

  search() {
    const q = this.field.value.trim();
    if (q !== this.query) {
      this.query = q;
      this.searching = (q ? this.html({ show: "search", q }) : Promise.resolve("")).then(
        (found) => {
          if (q !== this.query) return;
          this.hits.replaceChildren(found);
          this.hits.hidden = !q;
        },
        () => (this.query = null),
      );
    }
    return this.searching;
  }

  follow(link, options) {
    link.closest("ol")?.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (link.closest(".places")) link.ariaCurrent = "true";
    return this.reveal(link.dataset.place, options);
  }

  async showAll(exact) {
    const reading = this.inView();
    this.exact = exact;
    const holder = this.root.querySelector("[data-turns-of]");
    holder.replaceChildren(await this.html({ show: "all" }));
    this.settle(holder);
    if (reading && holder.getBoundingClientRect().top < 0) await this.reveal(reading.dataset.at, { focus: false });
  }

  inView() {
    return [...this.root.querySelectorAll(".passage")].find((passage) => passage.getBoundingClientRect().bottom > 40);
  }

  // Moves the focus to the next or the previous passage, or to the gap that hides it.
  step(by) {
    const stops = [...this.root.querySelectorAll(".passage, .gap")].filter((one) => one.checkVisibility());
    const current = stops.indexOf(document.activeElement.closest(".passage, .gap"));
    const next = current < 0 ? this.inView() : stops[current + by];
    if (next?.matches(".gap")) next.querySelector(by > 0 ? "button" : "button:last-child").focus();
    else if (next) {
      next.focus({ preventScroll: true });
      next.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
    }
  }
}

function unclamp(passage) {
  passage.classList.remove("clamped");
  passage.querySelector(":scope > .passage-more")?.remove();
  return passage;
}

function openAround(element) {
  for (let details = element.closest("details"); details; details = details.parentElement.closest("details")) details.open = true;
}

function focusOn(element) {
  const target = element?.closest(".passage") ?? element?.querySelector(".passage, a");
  target?.focus({ preventScroll: true });
}

const viewers = new WeakMap();

export function viewerOf(element) {
  const root = element?.closest?.(".viewer") ?? document.querySelector(".viewer.live");
  if (root && !viewers.has(root)) viewers.set(root, new Viewer(root));
  return viewers.get(root);
}

function start() {
  document.querySelectorAll(".viewer").forEach((root) => viewerOf(root).followHash());
}

start();
addEventListener("hashchange", start);
document.addEventListener("htmx:afterSettle", () => document.querySelectorAll(".viewer").forEach(viewerOf));

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-place]");
  if (!link) return;
  event.preventDefault();
  viewerOf(link)?.follow(link);
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const viewer = viewerOf(target);
  if (target.matches(".term") && (key === "Enter" || key === " ")) {
    event.preventDefault();
    return target.click();
  }
  if (!viewer?.field || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" && target === viewer.field) return focusOn(viewer.root.querySelector(".arrived") ?? viewer.inView());
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])") || "keysOff" in document.body.dataset) return;
  const passage = target.closest(".passage");
  const act = {
    "/": () => viewer.field.select() ?? viewer.field.focus(),
    j: () => viewer.step(1),
    k: () => viewer.step(-1),
    e: passage && (() => viewer.toggleExact(passage)),
    o: passage && (() => passage.querySelector("[data-unclamp], [data-unfold]")?.click()),
  }[key.toLowerCase()];
  if (act) {
    event.preventDefault();
    act();
  }
});
