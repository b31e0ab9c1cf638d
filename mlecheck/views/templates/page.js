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

// In a notebook's frame the page has no address of its own, and a link would load the notebook into the frame.
const framed = location.protocol === "about:";
const filters = document.getElementById("filters");
const FIELDS = ["search", "regime", "status"];
const FIRST = all("#first li").length;
const lines = all(".index li");
const rows = all(".trust tbody tr");

// Show only the fitters, findings and kinds of data that the form asks for.
function filter() {
  const [search, regime, status] = FIELDS.map((name) => filters.elements[name].value);
  const words = search.toLowerCase().split(/\s+/);
  const matches = (element, text) => {
    const statuses = JSON.parse(element.dataset.statuses)[regime];
    const found = words.every((word) => text.toLowerCase().includes(word));
    return found && Array.isArray(statuses) && (!status || statuses.includes(status));
  };
  for (const row of rows) {
    const fitter = document.getElementById(row.dataset.fitter).closest(".fitter");
    const { names } = fitter.dataset;
    const cards = [...fitter.querySelectorAll("article")];
    cards.forEach((card) => (card.hidden = !matches(card, `${names} ${card.querySelector("h3").textContent}`)));
    row.hidden = fitter.hidden = !matches(fitter, names) && cards.every((card) => card.hidden);
  }
  const column = filters.elements.regime.selectedIndex;
  for (const cell of all(".trust tr > :not(:first-child)")) cell.hidden = column > 0 && cell.cellIndex !== column;
  all(".regime").forEach((part) => (part.hidden = regime !== "" && part.dataset.regime !== regime));

  lines.forEach((line) => (line.hidden = document.getElementById(line.dataset.finding).hidden));
  const kept = lines.filter((line) => !line.hidden);
  const first = kept.slice(0, FIRST);
  if (document.getElementById("rest")) {
    document.getElementById("first").append(...first);
    document.getElementById("rest").append(...lines.filter((line) => !first.includes(line)));
    document.getElementById("others").textContent = kept.length - first.length;
    document.getElementById("more").hidden = kept.length === first.length;
  }
  all("#nothing").forEach((note) => (note.hidden = kept.length > 0));
  const shown = rows.filter((row) => !row.hidden);
  document.getElementById("fitters").open ||= shown.length > 0 && shown.length < rows.length;
  filters.elements.count.value = `${shown.length} of ${rows.length} fitters, ${kept.length} of ${lines.length} findings`;
  makeTabStop(shown[0]?.querySelector("a"));
}

// The filters are kept in the address, so that they survive Back and reload, and can be sent to someone.
let applied = "";

function readAddress() {
  if (filters && location.search !== applied) {
    const query = new URLSearchParams((applied = location.search));
    for (const name of FIELDS) {
      const field = filters.elements[name];
      field.value = query.get(name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
    filter();
  }
  return reveal(location.hash);
}

filters?.addEventListener("submit", (event) => event.preventDefault());
filters?.addEventListener("input", () => {
  filter();
  if (framed) return;
  const address = new URL(location);
  address.search = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  address.hash = "";
  applied = address.search;
  history.replaceState(null, "", address);
});

// A link's target is shown, even if it is folded away or filtered out.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let element = target; element; element = element.parentElement) {
    element.hidden = false;
    if (element.localName === "details") element.open = true;
  }
  return target;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  const target = link && reveal(link.getAttribute("href"));
  if (target && framed) {
    event.preventDefault();
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  }
});

// The table of several fitters is one stop for the Tab key. The arrow keys move within it.
const table = document.querySelector(".trust:not(.alone)");
const linksOf = (element) => [...element.querySelectorAll("a")].filter((link) => !link.closest("[hidden]"));

function makeTabStop(link) {
  all(".trust a:not([tabindex='-1'])").forEach((other) => (other.tabIndex = -1));
  if (link) link.tabIndex = 0;
}

function neighbour(link, key) {
  const row = link.closest("tr");
  const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  if (key === "ArrowLeft" || key === "ArrowRight") return linksOf(row)[linksOf(row).indexOf(link) + step];
  const cells = rows.map((other) => other.cells[link.parentElement.cellIndex]).filter((cell) => linksOf(cell).length);
  return cells[cells.indexOf(link.parentElement) + step]?.querySelector("a");
}

if (table) {
  makeTabStop(table.querySelector("a"));
  table.addEventListener("focusin", (event) => makeTabStop(event.target));
  table.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    neighbour(event.target, event.key)?.focus();
  });
}

addEventListener("popstate", readAddress);
readAddress()?.scrollIntoView();

addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
