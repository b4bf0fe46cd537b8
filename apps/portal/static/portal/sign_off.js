// Keeps what a clinician types until it is signed, and gives the sign-off its shortcuts.

const form = document.querySelector("[data-draft]");
const keyFor = (kind) => `draft-${kind} ${document.body.dataset.user} ${form.dataset.draft}`;
const draft = (kind) => JSON.parse(sessionStorage.getItem(keyFor(kind)) ?? "{}");
const typed = () => [...form.querySelectorAll("textarea, select, input:not([type=hidden])")];

function save() {
  const names = new Set(typed().map(({ name }) => name));
  const values = [...new FormData(form)].filter(([name]) => names.has(name));
  sessionStorage.setItem(keyFor(form.dataset.kind), JSON.stringify(Object.fromEntries(values)));
}

function restore() {
  const saved = draft(form.dataset.kind);
  for (const field of typed().filter(({ name }) => name in saved)) {
    if (field.matches("[type=radio], [type=checkbox]")) field.checked = field.value === saved[field.name];
    else field.value = saved[field.name];
  }
  // If a colleague signed first, or the study must be signed afresh, the text moves to the other form.
  const { text, urgent_finding, impression, follow_up } = { ...draft("report"), ...draft("addendum") };
  const box = form.elements.text ?? form.elements.impression;
  box.value ||= (form.elements.text ? [urgent_finding, impression, follow_up] : [text]).filter(Boolean).join("\n");
  if (form.elements.text && !("text" in saved)) {
    form.elements.finding.value ||= draft("report").finding ?? "";
    form.elements.is_urgent.checked ||= Boolean(urgent_finding);
  }
  if (box.value) form.closest("details")?.setAttribute("open", "");
}

function onKey(event) {
  const key = shortcut(event);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    if (!event.repeat) form.requestSubmit(form.elements.next);
  } else if (event.key === "Escape" && form.contains(event.target)) {
    document.querySelector(".stage")?.focus();
  } else if (["1", "2", "3"].includes(key)) {
    form.elements.finding[key - 1].click();
    form.elements.finding[key - 1].focus();
  } else if (key === "t") {
    event.preventDefault();
    form.elements.impression.focus();
  }
}

if (form) {
  restore();
  form.addEventListener("input", save);
  // A second press would be answered with "already signed".
  form.addEventListener("submit", (event) => {
    if (Date.now() - form.dataset.sentAt < 3000) event.preventDefault();
    else form.dataset.sentAt = Date.now();
  });
  if (form.id === "sign-off") document.addEventListener("keydown", onKey);
}

// A result that has been shown has been seen. Any other change to the study still needs a reload.
document.addEventListener("htmx:afterSwap", () => {
  const { highs } = document.querySelector("#results").dataset;
  for (const field of document.querySelectorAll("[name=revision]")) field.value = field.value.replace(/\d+$/, highs);
});
