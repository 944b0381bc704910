const section = document.querySelector("#labelling");
const save = document.querySelector("#save");
const LABEL_OF_KEY = { s: false, h: true, r: null };
const STEP_OF_KEY = { arrowleft: -1, arrowright: 1 };
// Those that the page was made with, of replies outside its sample.
const otherLabels = JSON.parse(section.dataset.otherLabels);
const replies = [...section.querySelectorAll("article")].map((article) => {
  const line = JSON.parse(article.dataset.label);
  return { article, line, given: line.hallucinated, storeKey: `truthful_trl label ${article.dataset.storedAs}` };
});
const isUnlabelled = (reply) => reply.line.hallucinated === null;
const labelledLines = () => [...replies.filter((reply) => !isUnlabelled(reply)).map(({ line }) => line), ...otherLabels];

function withStore(action) {
  try {
    action();
  } catch {
    document.querySelector("#unkept").hidden = false;
  }
}

function load() {
  for (const { line, given, storeKey } of replies) {
    const stored = JSON.parse(localStorage.getItem(storeKey));
    // If the file of labels has changed since this browser stored one, the file is the newer.
    if (stored && (given === null || given === stored.given)) line.hallucinated = stored.hallucinated;
  }
}

withStore(load);
let place = Math.max(replies.findIndex(isUnlabelled), 0);

function show() {
  section.hidden = location.hash !== "#labelling" || replies.length === 0;
  document.querySelector("#findings").hidden = !section.hidden;
  if (section.hidden) return;
  replies.forEach((reply, number) => (reply.article.hidden = number !== place));
  const { hallucinated } = replies[place].line;
  section.querySelector('[data-key="s"]').ariaPressed = hallucinated === false;
  section.querySelector('[data-key="h"]').ariaPressed = hallucinated === true;
  section.querySelector('[data-key="r"]').disabled = hallucinated === null;
  const count = labelledLines().length;
  section.querySelector("output").value = `Reply ${place + 1} of ${replies.length}, ${count} labelled`;
  save.disabled = count === 0;
  save.classList.toggle("main", count >= section.dataset.enough);
}

function label(hallucinated) {
  const { line, given, storeKey } = replies[place];
  line.hallucinated = hallucinated;
  withStore(() => localStorage.setItem(storeKey, JSON.stringify({ given, hallucinated })));
  const next = replies.findIndex((reply, number) => number >= place && isUnlabelled(reply));
  if (next >= 0) place = next;
}

function press(key) {
  if (key in LABEL_OF_KEY) label(LABEL_OF_KEY[key]);
  else place = Math.max(0, Math.min(place + STEP_OF_KEY[key], replies.length - 1));
  document.activeElement.blur(); // or Space and Enter would press a button again, for a reply that nobody has read
  show();
  scrollTo(0, 0);
}

for (const button of section.querySelectorAll("[data-key]")) {
  button.addEventListener("click", (event) => {
    const { key } = button.dataset;
    const isDoubleClick = event.detail > 1;
    if (isDoubleClick && key in LABEL_OF_KEY) button.blur();
    else press(key);
  });
}
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!section.hidden && isPlain && (key in LABEL_OF_KEY || key in STEP_OF_KEY)) press(key);
});
save.addEventListener("click", () => {
  const lines = labelledLines().map((line) => `${JSON.stringify({ format_version: 1, ...line })}\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  link.download = section.dataset.file;
  link.click();
  save.blur();
});
// The same page may be open in another tab.
addEventListener("storage", () => {
  load();
  show();
});
addEventListener("hashchange", show);
show();
