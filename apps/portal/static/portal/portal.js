// The little that the pages need beyond HTML and htmx.

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-opacity]")) {
    target.closest(".viewer").querySelector(".heat").style.opacity = target.value / 100;
  }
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
