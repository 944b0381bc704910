for (const section of document.querySelectorAll(".examples")) {
  const form = section.querySelector("form");
  const examples = [...section.querySelectorAll("article")];
  const filter = () => {
    const { text, run, verdict, disagree } = form.elements;
    let shown = 0;
    for (const example of examples) {
      const outputs = [...example.querySelectorAll(".output")];
      const matches = (output) =>
        (!run.value || output.dataset.run === run.value) &&
        (!verdict.value || output.dataset.verdicts.split("|").includes(verdict.value));
      example.hidden = !(
        outputs.some(matches) &&
        example.textContent.toLowerCase().includes(text.value.toLowerCase()) &&
        (!disagree.checked || new Set(outputs.map((output) => output.dataset.verdicts)).size > 1)
      );
      shown += !example.hidden;
    }
    form.querySelector("output").value = `${shown} of ${examples.length} shown`;
  };
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  filter();
}
