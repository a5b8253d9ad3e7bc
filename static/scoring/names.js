import { guardLeaving, request, say } from "../request.js";

const trouble = document.getElementById("trouble");
guardLeaving(() => document.querySelector(".name-list button:enabled:not([data-shipped])"));

for (const form of document.querySelectorAll(".name-list")) {
  const [field, button, restore] = form.elements;
  field.oninput = () => {
    button.disabled = false;
    button.textContent = "Save";
  };
  restore?.addEventListener("click", () => {
    field.value = restore.dataset.shipped;
    field.oninput();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = field.value;
    try {
      const stored = await request("PUT", "/names/list", { category: form.dataset.category, text });
      say(trouble);
      if (field.value !== text) return; // typed on meanwhile, and not yet saved
      field.value = stored;
      button.disabled = true;
      button.textContent = "Saved";
    } catch (error) {
      say(trouble, error.message);
      scrollTo(0, 0);
    }
  });
}
