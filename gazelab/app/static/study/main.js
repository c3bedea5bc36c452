// The Study page. It looks again whenever the window comes back into view.

import { showError } from "../shared/notices.js";
import { get } from "../shared/requests.js";
import { followAnalysis, showResults } from "./analysis.js";
import { showStatus } from "./status.js";

async function refresh() {
  const status = await get("status");
  showStatus(status);
  showResults(status);
}

refresh();
followAnalysis(refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh().catch(showError));
