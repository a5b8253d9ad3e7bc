/** The Design tab's buttons: launch, pause, close, clone and delete. */
import "../copying.js";
import { request, say } from "../request.js";
import { leaveFor, openDesign, studyAddress, unsaved } from "./builder.js";

const problem = document.getElementById("state-problem");

async function act(method, below, body, place) {
  try {
    if (unsaved()) throw new Error("The design has changes that are not saved. Save them first.");
    openDesign((await request(method, `/api${studyAddress()}/${below}`, body)).name);
  } catch (error) {
    say(place, error.message);
  }
}

for (const button of document.querySelectorAll("[data-state]")) {
  button.onclick = () => act("PUT", "state", { state: button.dataset.state }, problem);
}

const cloning = document.getElementById("clone");
document.getElementById("start-clone").onclick = () => cloning.showModal();
cloning.querySelector("[type=button]").onclick = () => cloning.close();
cloning.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  act("POST", "clone", { new_name: event.target.elements.name.value }, cloning.querySelector("[role=alert]"));
};

document.getElementById("delete").onclick = async ({ target }) => {
  if (target.dataset.refusal) return say(problem, target.dataset.refusal);
  if (!confirm("Delete this study for good? Its links stop working, and its simulated data goes with it.")) return;
  await request("DELETE", `/api${studyAddress()}`).then(
    () => leaveFor("/"),
    (error) => say(problem, error.message),
  );
};
