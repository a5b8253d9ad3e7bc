import { element } from "../dom.js";
import { say } from "../words.js";
import { ignoreRepeats } from "./carry_over.js";
import { Refusal, requestOnce } from "./network.js";
import { remember } from "./storage.js";

/** Lets the page's Withdraw button open a confirmation. */
export function offerWithdrawal({ api, token, secret, handedOver }) {
  const dialog = document.getElementById("withdrawal");
  const [keep, confirm] = dialog.querySelectorAll("button");
  const problem = element("p", { className: "notice bad", role: "alert" });
  const opener = document.getElementById("withdraw");
  if (handedOver) opener.hidden = true;
  opener.onclick = () => {
    problem.remove();
    dialog.showModal();
    ignoreRepeats();
  };
  keep.onclick = () => {
    dialog.close();
    ignoreRepeats();
  };
  // A request that is on its way cannot be called back, so nothing may seem to do that.
  dialog.oncancel = (event) => {
    if (keep.disabled) event.preventDefault();
  };

  // Never tried again by itself: by then the participant may have decided to stay.
  async function withdraw() {
    try {
      const reply = await requestOnce("POST", `${api}/withdraw`, undefined, { "X-Secret": secret });
      return reply ? null : say("withdraw_unconfirmed");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return `${error.message} ${say("withdraw_ask")}`;
    }
  }

  confirm.onclick = async () => {
    keep.disabled = confirm.disabled = true;
    const failure = await withdraw();
    if (failure) {
      problem.textContent = failure;
      confirm.parentElement.before(problem);
      keep.disabled = confirm.disabled = false;
      keep.focus();
      return;
    }
    for (const kept of ["trial", "screen", "outbox"]) remember(`${kept}:${token}`, null);
    location.reload();
  };
}
