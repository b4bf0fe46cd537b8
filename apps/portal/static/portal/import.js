// Sends dropped or chosen files two at a time, and lists what became of each.

const page = document.querySelector("#import");
const { maxBytes, maxZipBytes, tooLarge, cutOff, clutter, ticket } = page.dataset;
const waiting = [];
let senders = 0;
let done = 0;
let total = 0;

const isClutter = (part) => part.startsWith(".") || clutter.split("/").includes(part.toLowerCase());

function add(file, name) {
  if (name.split("/").some(isClutter)) return;
  waiting.push({ file, name, priors: page.elements.priors.checked });
  total += 1;
  showProgress();
  if (senders < 2) sendWaiting();
}

async function addEntry(entry) {
  const name = entry.fullPath.slice(1);
  const ask = (owner, method) => new Promise((resolve, reject) => owner[method](resolve, reject));
  try {
    if (entry.isFile) return add(await ask(entry, "file"), name);
    const reader = entry.createReader();
    // A folder is listed a hundred entries at a time.
    for (let some; (some = await ask(reader, "readEntries")).length; ) some.forEach(addEntry);
  } catch {
    total += 1;
    show({ name, fate: "failed", detail: cutOff });
  }
}

async function sendWaiting() {
  senders += 1;
  while (waiting.length) await send(waiting.shift());
  senders -= 1;
}

async function send({ file, name, priors }) {
  let expected = 1; // Outcomes still to come for this file. A ZIP turns out to have more.
  const settle = (outcome) => {
    total += (outcome.remaining ?? 0) - (expected - 1);
    expected = outcome.remaining ?? 0;
    show(outcome);
  };
  try {
    const isZip = (await file.slice(0, 2).text()) === "PK";
    if (file.size > (isZip ? maxZipBytes : maxBytes)) return settle({ name, fate: "refused", detail: tooLarge });
    const body = new FormData();
    body.set("csrfmiddlewaretoken", page.elements.csrfmiddlewaretoken.value);
    body.set("name", name);
    body.set("priors", priors ? "on" : "");
    body.set("file", file);
    // A redirect means that the login has expired.
    const headers = { "X-Zip-Ticket": ticket };
    const response = await fetch(location.href, { method: "POST", headers, body, redirect: "error" });
    if (response.ok) for await (const line of linesOf(response)) settle(JSON.parse(line));
  } catch {
    // Whatever went wrong, the line below says that the file didn't get in.
  }
  if (expected) settle({ name, fate: "failed", detail: cutOff });
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

function show({ name, fate, detail, url }) {
  const count = page.querySelector(`[data-fate=${fate}]`);
  count.hidden = false;
  count.querySelector("dd").textContent = Number(count.querySelector("dd").textContent) + 1;
  // What needs someone's attention goes to the top.
  const row = page.querySelector("tbody").insertRow(["accepted", "repeat"].includes(fate) ? -1 : 0);
  row.className = fate;
  row.insertCell().textContent = name;
  const outcome = document.createElement(url ? "a" : "span");
  outcome.textContent = count.querySelector("dt").textContent;
  // In a new tab, since leaving this page would stop the rest.
  if (url) Object.assign(outcome, { href: url, target: "_blank" });
  row.insertCell().append(outcome);
  row.insertCell().textContent = detail;
  done += 1;
  showProgress();
}

function showProgress() {
  page.querySelector("#outcomes").hidden = false;
  Object.assign(page.querySelector("progress"), { max: total, value: done });
  page.querySelector("output").textContent = `${done} / ${total}`;
}

page.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  for (const file of target.files) add(file, file.webkitRelativePath || file.name);
  target.value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  for (const item of event.dataTransfer.items) {
    const entry = item.webkitGetAsEntry();
    if (entry) addEntry(entry);
    else if (item.kind === "file") add(item.getAsFile(), item.getAsFile().name);
  }
});
addEventListener("beforeunload", (event) => done < total && event.preventDefault());
