// Excluding a trial or a person with a reason, and undoing it.

import { byId, element } from "../shared/elements.js";
import { showNotice } from "../shared/notices.js";
import { post } from "../shared/requests.js";

const dialog = byId("exclusion");
const form = dialog.querySelector("form");
const refusal = form.querySelector(".problem");
const earlierReasons = new Set();
form.elements.cancel.addEventListener("click", () => dialog.close());

/** It resolves once the user is done. `trial` is null for a person, and `was` is today's reason. */
export async function toggleExclusion(participant, trial, was) {
  const what = trial === null ? participant : `trial ${trial} of ${participant}`;
  const save = (reason) => post("exclusion", { participant, trial, reason, was });
  if (was !== null) {
    await save(null);
    offer(was);
    return showNotice(`Included ${what} again.`);
  }
  form.querySelector("h2").textContent = `Exclude ${what}`;
  form.querySelector(".quiet").textContent =
    trial === null
      ? "All their trials are left out of the analysis, and their place in the group is free again. The recording stays as it is."
      : "Its gaze and its responses are left out of the analysis. The recording stays as it is.";
  form.reset();
  refusal.hidden = true;
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      offer((await save(form.elements.reason.value)).reason);
      dialog.close();
      showNotice(`Excluded ${what}. Run the analysis again to update the results.`);
    } catch (error) {
      Object.assign(refusal, { textContent: error.message, hidden: false });
    }
  };
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

function offer(reason) {
  if (!earlierReasons.has(reason)) byId("reasons").append(element("option", { value: reason }));
  earlierReasons.add(reason);
}
