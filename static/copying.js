/** Makes each button marked `data-copy` copy the field or text before it. */
addEventListener("click", async ({ target: button }) => {
  if (!button.matches("[data-copy]")) return;
  const source = button.previousElementSibling;
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  // There is a clipboard only on HTTPS and localhost. Elsewhere the text is left selected.
  await navigator.clipboard?.writeText(source.value ?? source.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});
