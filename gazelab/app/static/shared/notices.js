// The message at the foot of the window. An error that no script catches is shown there too.

const notice = document.getElementById("notice");
let timer;

function show(text, isError) {
  clearTimeout(timer);
  notice.querySelector("p").textContent = text;
  notice.classList.toggle("error", isError);
  notice.hidden = false;
  if (!isError) timer = setTimeout(clearNotice, 4000);
}

/** Good news, which goes by itself. */
export const showNotice = (text) => show(text, false);

/** An error or its message, which stays until it is dismissed. */
export const showError = (error) => show(error?.message ?? String(error), true);

export function clearNotice() {
  notice.hidden = true;
}

notice.querySelector("button").addEventListener("click", clearNotice);
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.status !== undefined) event.preventDefault();
  showError(event.reason);
});
