const all = (selector) => [...document.querySelectorAll(selector)];
all(".scripted").forEach((control) => (control.hidden = false));

document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});

for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const code = button.nextElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP, and from some frames.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: now copy";
    }
  });
}

const filters = document.getElementById("filters");
filters?.addEventListener("submit", (event) => event.preventDefault());
filters?.addEventListener("input", () => {
  const { text, status, regime, count } = filters.elements;
  const words = text.value.toLowerCase().split(/\s+/);
  const rows = all(".trust tbody tr");
  // With a regime chosen, the status is that of its cell. A regime that was not run has none.
  const statusOf = (row) => (regime.value ? row.cells[regime.value] : row).dataset.status;
  const kept = rows
    .filter((row) => words.every((word) => row.dataset.name.toLowerCase().includes(word)))
    .filter((row) => statusOf(row) && ["", statusOf(row)].includes(status.value))
    .map((row) => row.dataset.part);
  all("[data-part]").forEach((element) => (element.hidden = !kept.includes(element.dataset.part)));
  all("#more").forEach((more) => (more.open = kept.length < rows.length));
  count.value = `${kept.length} of ${rows.length} shown`;
});

for (const link of all('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    const target = document.getElementById(link.hash.slice(1));
    target.closest("details")?.setAttribute("open", "");
    // In a notebook's frame, following the link would load the notebook into the frame.
    if (location.protocol === "about:") {
      event.preventDefault();
      target.scrollIntoView();
    }
  });
}

addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
