// Keeps the sliders, the numbers and the preset in step. htmx then asks for the preview.

document.addEventListener("input", ({ target }) => {
  const form = target.closest("#cuts");
  if (!form) return;
  if (target.name === "preset") {
    const presets = JSON.parse(document.querySelector("#presets").textContent);
    for (const [name, value] of Object.entries(presets[target.value] ?? {})) {
      if (form.elements[name]?.type === "number") form.elements[name].value = value;
    }
  } else {
    form.elements.preset.value = "own";
    // The sliders share one scale, and each stops at its own number's limits.
    const number = form.elements[target.dataset.moves];
    if (number) number.value = Math.min(Math.max(target.value, number.min), number.max).toFixed(3);
  }
  for (const slider of form.querySelectorAll("[data-moves]")) slider.value = form.elements[slider.dataset.moves].value;
});
