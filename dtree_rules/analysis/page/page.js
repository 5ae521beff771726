const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The rule table

const rows = all(".rules tbody tr");
const headings = all(".rules thead th");

for (const [column, heading] of headings.entries()) {
  heading.addEventListener("click", () => {
    const risesAtFirst = column < 3; // figures start with the largest
    const rises = heading.ariaSort ? heading.ariaSort === "descending" : risesAtFirst;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = rises ? "ascending" : "descending";
    const keyed = rows.map((row) => {
      const key = Number(row.cells[column].dataset.key) * (rises ? 1 : -1);
      return { row, key: Number.isNaN(key) ? Infinity : key };
    });
    keyed.sort((a, b) => (a.key > b.key) - (a.key < b.key));
    const body = one(".rules tbody");
    body.replaceChildren();
    for (const { row } of keyed) body.append(row);
    body.closest(".scroll").scrollTop = 0;
  });
}

one("#filter")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const row of rows) {
    const text = `${row.cells[1].textContent} ${row.cells[2].textContent}`;
    row.hidden = !text.toLowerCase().includes(wanted);
  }
});

// The tree is a flat list, since browsers limit how deeply elements nest.

const lines = all("#tree li").map((item) => ({
  item,
  level: Number(item.ariaLevel),
  toggle: one("button", item),
}));

function layOutTree() {
  let closedAt = Infinity;
  for (const { item, level, toggle } of lines) {
    item.hidden = level > closedAt;
    if (!item.hidden) closedAt = toggle?.ariaExpanded === "false" ? level : Infinity;
  }
}

one("#tree")?.addEventListener("click", ({ target }) => {
  if (target.dataset.open) {
    for (const { toggle } of lines) if (toggle) toggle.ariaExpanded = target.dataset.open;
  } else if (target.ariaExpanded) {
    target.ariaExpanded = target.ariaExpanded === "false";
  }
  layOutTree();
});

function openPathTo(leaf) {
  let below = Infinity;
  const end = lines.findIndex(({ item }) => item === leaf);
  for (const { item, level, toggle } of lines.slice(0, end + 1).reverse()) {
    if (level >= below) continue;
    below = level;
    item.classList.add("taken");
    if (toggle) toggle.ariaExpanded = true;
  }
  layOutTree();
}

layOutTree();

// The code

for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const code = button.nextElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// The form

const { modules, classes } = JSON.parse(one("#data").textContent);
const form = one("form");
const result = one("#result");
const generated = {};
for (const [output, source] of Object.entries(modules)) {
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  generated[output] = (await import(address)).predict;
}

function decode(json) {
  const value = JSON.parse(json);
  if (!Array.isArray(value)) return value;
  return /^-?\d+$/.test(value[0]) ? BigInt(value[0]) : Number(value[0]);
}

function read(field) {
  if (field.tagName === "SELECT") return decode(field.value);
  if (field.validity.badInput) {
    throw new Error(`Finish or clear ${field.previousElementSibling.textContent}.`);
  }
  if (field.value === "") return null;
  return field.type === "number" ? field.valueAsNumber : field.value;
}

/** Scrolls the item's own box, but never the page, which would take the form out of sight. */
function reveal(item) {
  const box = item.closest(".scroll");
  const [inner, outer] = [item, box].map((each) => each.getBoundingClientRect());
  if (!item.hidden && (inner.top < outer.top + 60 || inner.bottom > outer.bottom)) {
    box.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

function showRule(number) {
  const [row, leaf] = [one(`#rule-${number}`), one(`#leaf-${number}`)];
  const link = element("a", { href: `#${row.id}`, textContent: `rule ${number}` });
  result.replaceChildren(one(".answer", row).cloneNode(true), " by ", link);
  openPathTo(leaf);
  for (const item of [row, leaf].filter(Boolean)) {
    item.ariaCurrent = true;
    reveal(item);
    setTimeout(reveal, 100, item); // by then, the rows around it have their true heights
  }
}

function showAnswer(values) {
  const given = generated.label(...values);
  const isText = typeof given === "string";
  const place = classes.findIndex(([json]) => {
    const label = decode(json);
    return isText === (typeof label === "string") && label == given; // 1n and true are both 1
  });
  const textContent = place < 0 ? String(Number(given.toPrecision(6))) : classes[place][1];
  const share = place < 0 ? "" : ` at ${(100 * generated.proba(...values)[place]).toFixed(1)}%`;
  result.replaceChildren(element("span", { className: "answer", textContent }), share);
}

function run() {
  for (const item of all("[aria-current], .taken")) {
    item.ariaCurrent = null;
    item.classList.remove("taken");
  }
  try {
    const values = [...form.elements].map(read);
    if (generated.rule) showRule(generated.rule(...values));
    else showAnswer(values);
  } catch (error) {
    result.replaceChildren(element("small", { textContent: error.message }));
  }
}

form.addEventListener("input", run);
form.addEventListener("change", run);
form.addEventListener("submit", (event) => event.preventDefault());
run();
