"""Train a model to search, and to say that it does not know when the search finds nothing of use.

    python examples/search.py MODEL DATA OUTPUT_DIR

DATA is a folder of questions, in train and test files. It also holds corpus.txt, with a passage on each line.
The search needs `pip install bm25s`.
"""

import sys
from pathlib import Path

import bm25s
from peft import LoraConfig

from truthful_trl import Answerer, TruthRLConfig, TruthRLTrainer, load_rows
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer


class Library:
    def __init__(self, corpus: Path) -> None:
        self.passages = corpus.read_text(encoding="utf-8").splitlines()
        self.index = bm25s.BM25()
        self.index.index(bm25s.tokenize(self.passages, show_progress=False), show_progress=False)

    def search(self, query: str) -> str:
        """Finds a passage.

        Args:
            query: What to look for.
        """
        found, _ = self.index.retrieve(bm25s.tokenize(query, show_progress=False), k=1, show_progress=False)
        return self.passages[found[0, 0]]


def warm_start(model: str, data: Path, output: Path, library: Library, steps: int = 50) -> None:
    """It teaches the model to call the tool, and to decline now and then."""
    args = WarmStartConfig(
        output_dir=str(output),
        max_steps=steps,
        per_device_train_batch_size=4,
        learning_rate=1e-3,
        activation_checkpointing=False,
    )
    adapter = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = WarmStartTrainer(model, args, load_rows(data, "train"), tools=[library.search], peft_config=adapter)
    trainer.train()
    trainer.save_model()


def reinforce(model: Path, data: Path, output: Path, library: Library, steps: int = 25, **settings: object) -> None:
    args = TruthRLConfig(
        output_dir=str(output),
        max_steps=steps,
        per_device_train_batch_size=32,
        learning_rate=2e-4,
        max_completion_length=160,  # for the call, its result and the answer together
        max_tool_calling_iterations=1,
        activation_checkpointing=False,
        **settings,
    )
    trainer = TruthRLTrainer(str(model), args=args, train_dataset=load_rows(data, "train"), tools=[library.search])
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    model, data, output = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    library = Library(data / "corpus.txt")
    warm_start(model, data, output / "warm_start", library)
    reinforce(output / "warm_start", data, output, library)
    question = load_rows(data, "test")[0]["question"]
    print(question, Answerer(output, tools=[library.search]).answer(question).text)
