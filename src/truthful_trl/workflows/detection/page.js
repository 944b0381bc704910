const section = document.querySelector("#labelling");
const replies = [...section.querySelectorAll("article")];
const storeKey = `truthful_trl labels ${section.dataset.sample}`;
let labels = {}; // whether each reply hallucinates, by its place in the sample

function withStore(action) {
  try {
    action();
  } catch {
    document.querySelector("#unkept").hidden = false;
  }
}

function load() {
  withStore(() => (labels = JSON.parse(localStorage.getItem(storeKey)) ?? labels));
}

load();
let place = Math.min(Math.max(-1, ...Object.keys(labels)) + 1, replies.length - 1);

function show() {
  section.hidden = location.hash !== "#labelling";
  document.querySelector("#findings").hidden = !section.hidden;
  replies.forEach((reply, number) => (reply.hidden = number !== place));
  section.querySelector('[data-key="s"]').ariaPressed = labels[place] === false;
  section.querySelector('[data-key="h"]').ariaPressed = labels[place] === true;
  const count = Object.keys(labels).length;
  section.querySelector("output").value = `Reply ${place + 1} of ${replies.length}, ${count} labelled`;
  document.querySelector("#save").disabled = count === 0;
  document.querySelector("#save").classList.toggle("main", count >= section.dataset.enough);
}

function press(key) {
  if (key === "s" || key === "h") {
    labels[place] = key === "h";
    withStore(() => localStorage.setItem(storeKey, JSON.stringify(labels)));
  }
  place = Math.max(0, Math.min(place + (key === "arrowleft" ? -1 : 1), replies.length - 1));
  show();
  scrollTo(0, 0);
}

for (const button of section.querySelectorAll("[data-key]")) {
  button.addEventListener("click", () => press(button.dataset.key));
}
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!section.hidden && isPlain && ["s", "h", "arrowleft", "arrowright"].includes(key)) press(key);
});
document.querySelector("#save").addEventListener("click", () => {
  const lines = Object.entries(labels).map(([number, hallucinated]) => {
    const label = JSON.parse(replies[number].dataset.label);
    return `${JSON.stringify({ format_version: 1, ...label, hallucinated })}\n`;
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  link.download = section.dataset.file;
  link.click();
});
addEventListener("storage", () => (load(), show())); // from the same page in another tab
addEventListener("hashchange", show);
show();
