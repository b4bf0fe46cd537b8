// The little that the pages need beyond HTML and htmx.

document.addEventListener("input", ({ target }) => {
  // Saves sending a file that the server would cut off.
  if (target.matches("[data-max-bytes] [name=file]")) {
    const { maxBytes, tooLarge } = target.form.dataset;
    target.setCustomValidity(target.files[0]?.size > maxBytes ? tooLarge : "");
    if (target.files.length) target.reportValidity();
  }
});

// Shows that a slow upload is under way.
document.addEventListener("submit", ({ target }) => {
  if (target.matches("[data-max-bytes]:not([hx-post])")) target.querySelector("button").classList.add("busy");
});

// Suggests the browser's time zone, unless one has been chosen.
const zones = document.querySelector("[data-local-zone]");
if (zones?.value === "UTC") {
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...zones.options].some((option) => option.value === local)) zones.value = local;
}

// Browsers have a clipboard only on HTTPS. Elsewhere, a click selects the text.
const copy = document.querySelector("[data-copy]");
if (copy) copy.hidden = !navigator.clipboard;
copy?.addEventListener("click", async () => {
  await navigator.clipboard.writeText(document.querySelector(copy.dataset.copy).textContent);
  copy.textContent = copy.dataset.copied;
});

// A live update says that it is one, so that it doesn't keep an idle login awake.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches("[data-live]")) return;
  detail.headers["X-Live"] = "1";
});

// A list that has stopped updating mustn't pass for a quiet one.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const aborted = !detail.failed && !detail.successful && detail.xhr.readyState === 0;
  if (!aborted) document.querySelector("#offline").hidden = Boolean(detail.successful);
});

// A search is posted, so that no address holds a name. The worklist's filters and pages keep it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("#worklist nav a");
  const search = document.querySelector("#search");
  if (!link || !search.elements.search.value) return;
  event.preventDefault();
  search.action = link.href;
  search.submit();
});

// Drafts are kept for this tab, and only until someone signs out of it.
document.addEventListener("submit", ({ target }) => target.matches("[data-sign-out]") && sessionStorage.clear());
for (const key of Object.keys(sessionStorage)) {
  const [kind, user, study] = key.split(" ");
  const isSigned = document.querySelector(`[data-tag="signed-${study}"]`);
  const isAnothers = document.body.dataset.user && document.body.dataset.user !== user;
  if (kind.startsWith("draft") && (isSigned || isAnothers)) sessionStorage.removeItem(key);
}

// The key that was pressed as a shortcut, or null while someone is typing.
window.shortcut = ({ key, target, ctrlKey, metaKey, altKey }) => {
  const typing = target.matches("textarea, select, input:not([type=radio], [type=range], [type=checkbox])");
  return typing || ctrlKey || metaKey || altKey ? null : key;
};

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  const rows = [...document.querySelectorAll("[data-row]")];
  const step = { j: 1, k: -1 }[key];
  const next = key === "/" ? document.querySelector("[type=search]") : rows[rows.indexOf(document.activeElement) + step];
  if (next) event.preventDefault();
  next?.focus();
});
