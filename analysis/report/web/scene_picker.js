// One scene is shown at a time, in every section that has a picker.

const pickers = all("select.scene");
const sceneNames = [...pickers[0].options].map((option) => option.textContent);
const sceneNamed = (name) => readScene(sceneNames.indexOf(name));
const sceneViews = [];

function showScene(index) {
  const scene = readScene(index);
  for (const picker of pickers) picker.selectedIndex = index;
  for (const view of sceneViews) view(scene);
}

/** Change the scene without moving the control in use, though sections above it change height. */
function pickScene(control, index) {
  const before = control.getBoundingClientRect().top;
  showScene(index);
  scrollBy(0, control.getBoundingClientRect().top - before);
}

for (const picker of pickers) {
  picker.addEventListener("change", () => pickScene(picker, picker.selectedIndex));
}
for (const button of all("[data-step]")) {
  button.addEventListener("click", () => {
    const picker = button.parentElement.querySelector("select");
    picker.selectedIndex = (picker.selectedIndex + Number(button.dataset.step) + picker.length) % picker.length;
    picker.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

views.push({
  read: () => ({ scene: pickers[0].selectedIndex ? sceneNames[pickers[0].selectedIndex] : "" }),
  show({ scene = sceneNames[0] }) {
    if (!sceneNames.includes(scene)) lacks(`scene “${scene}”`);
    showScene(Math.max(sceneNames.indexOf(scene), 0));
  },
});
