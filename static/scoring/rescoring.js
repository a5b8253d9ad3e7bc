import { request, say } from "../request.js";

const button = document.getElementById("rescore");
button?.addEventListener("click", () => {
  button.disabled = true;
  request("POST", button.dataset.api, { token: button.dataset.token }).then(
    () => location.assign(location.pathname),
    (error) => say(document.getElementById("trouble"), error.message),
  );
});
