/** The button with which a study takes a model's new weights. */
import { request, say } from "../request.js";

const button = document.querySelector("#replaced button");

button.addEventListener("click", async () => {
  try {
    await request("POST", button.dataset.address);
    location.reload();
  } catch (error) {
    say(document.querySelector("#replaced [role=alert]"), error.message);
  }
});
