// Adds folders and drag and drop to a form that already works for plain files.
(() => {
  const form = document.getElementById("upload");
  const files = document.getElementById("id_files");
  const folder = document.getElementById("id_folder");
  const send = document.getElementById("send");
  const zone = form.querySelector(".drop-zone");
  const status = form.querySelector(".drop-status");
  const { environment, paths } = form.elements;
  // A trainer's folder often holds gigabytes of weights beside its logs.
  const NEVER_ROLLOUTS = /\.(safetensors|bin|pt|pth|ckpt|gguf|distcp)$|(^|\/)\.git\//;

  const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

  function choose(all) {
    let chosen = all.filter(({ path }) => !(path.includes("/") && NEVER_ROLLOUTS.test(path)));
    const leftOut = all.length - chosen.length;
    const tops = new Set(chosen.map(({ path }) => path.split("/")[0]));
    const bytes = chosen.reduce((sum, { file }) => sum + file.size, 0);
    let text = `${tops.size === 1 ? `${[...tops][0]}: ` : ""}${count(chosen.length, "file")}, ${size(bytes)}`;
    if (leftOut) text += `. Left out: ${count(leftOut, "file")} of model weights or Git history`;
    if (!all.length) text = "Drop them here";
    if (chosen.length > Number(form.dataset.maxFiles)) {
      text = `${count(chosen.length, "file")} are too many for one upload. Make a zip of the folder.`;
      chosen = [];
    }
    const transfer = new DataTransfer();
    for (const { file } of chosen) transfer.items.add(file);
    files.files = transfer.files;
    paths.value = JSON.stringify(chosen.map(({ path }) => path));
    status.textContent = text;
    zone.classList.toggle("filled", chosen.length > 0);
  }

  async function walk(entry, found) {
    if (entry.isFile) {
      found.push({ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) });
      return;
    }
    const reader = entry.createReader();
    for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      for (const child of batch) await walk(child, found);
    }
  }

  const listed = (list) => [...list].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  for (const input of [files, folder]) {
    input.addEventListener("change", () => {
      choose(listed(input.files));
      folder.value = "";
    });
  }
  for (const button of form.querySelectorAll("[data-choose]")) {
    button.addEventListener("click", () => document.getElementById(button.dataset.choose).click());
  }

  // The whole page takes a drop: a near miss would otherwise open the file in place of the form.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const found = entries.length ? [] : listed(event.dataTransfer.files);
    try {
      for (const entry of entries) await walk(entry, found);
      choose(found);
    } catch {
      choose([]);
      status.textContent = "Some of those files could not be read. Choose them with a button below.";
    }
  });

  function showNewEnvironment() {
    for (const id of ["id_environment_name_field", "new-tier"]) document.getElementById(id).hidden = environment.value !== "";
  }
  environment.addEventListener("change", showNewEnvironment);

  form.addEventListener("submit", () => (send.textContent = "Uploading…"));
  // Going back can restore the chosen files and the button's text, with or without the paths.
  window.addEventListener("pageshow", () => {
    send.textContent = "Import";
    showNewEnvironment();
    if (!zone.classList.contains("filled")) choose(listed(files.files));
  });

  files.hidden = true;
  form.querySelector(".drop-controls").hidden = false;
})();
