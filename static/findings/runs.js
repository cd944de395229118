// Makes each chart one stop for the Tab key. Left and Right move along it; Up and Down reach "Sample more".
for (const chart of document.querySelectorAll(".stretches")) {
  const stretches = [...chart.children].map((stretch) => [...stretch.querySelectorAll("a")]);
  const links = stretches.flat();
  const stopAt = (chosen) => links.forEach((link) => link.setAttribute("tabindex", link === chosen ? "0" : "-1"));
  stopAt(links[0]);

  chart.addEventListener("keydown", (event) => {
    const at = stretches.findIndex((stretch) => stretch.includes(event.target));
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = stretches[at].indexOf(event.target);
    const next = {
      ArrowLeft: stretches[at - 1]?.[row],
      ArrowRight: stretches[at + 1]?.[row],
      ArrowUp: stretches[at][1],
      ArrowDown: stretches[at][0],
      Home: stretches[0][row],
      End: stretches.at(-1)[row],
    }[event.key];
    if (!next) return;
    event.preventDefault();
    stopAt(next);
    next.focus();
  });
}
