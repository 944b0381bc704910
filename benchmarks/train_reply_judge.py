"""Train the local judge of key points, and write its weights into the package.

python benchmarks/train_reply_judge.py DATA

DATA holds clapnq/, clapnq_human/, cast_answerability/, squad2/, ragtruth/, faithjudge_qa/, mtrag_un/ and dstc11_log/.
A pass that has finished is kept in `--work_dir`, and is not run again.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from reply_judge_training import public, real
from reply_judge_training.examples import WRITTEN, Example, Said, written
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus
from transformers import get_linear_schedule_with_warmup
from verifier_training.examples import Phrases

from truthful_trl.data.conversation import Turn
from truthful_trl.judges.key_points.local import FinderModel, MatcherModel
from truthful_trl.judges.key_points.networks import Window, windows
from truthful_trl.judges.key_points.protocol import Role

Item = tuple[Window, list[float]]  # with a target for each sentence

_ROLES = {"refusal": Role.REFUSAL, "clarify": Role.CLARIFICATION, "talk": Role.SMALL_TALK}
_RIVALS = 4  # sentences of the sources that a reply does not convey, beside those that it must


def model_labelled(data: Path) -> list[Example]:
    examples = [example for path in sorted(WRITTEN.glob("*.txt")) for example in written(path)]
    return examples + [example for name in real.SETS for example in real.labelled(name, data)]


def without_answer(example: Example) -> Example:
    """What is left is on the right topic, and does not answer."""
    answering = {*example.required, *example.optional}
    return Example([[text for n, text in enumerate(example.sentences) if n not in answering]], example.turns)


def first_pass(data: Path, tokenizer: Any, rng: random.Random) -> Iterator[Item]:
    examples = [*model_labelled(data), *public.clapnq(data)]
    examples += rng.sample(list(public.cast(data)), 700) + rng.sample(list(public.squad(data, rng)), 600)
    short = [example for example in examples if example.required and len(example.sentences) <= 12]
    examples += map(without_answer, rng.sample(short, 450))
    examples += public.summaries(data, rng)
    return _windows_of(examples, tokenizer, rng)


def second_pass(data: Path, tokenizer: Any, rng: random.Random) -> Iterator[Item]:
    """The sets with whole answers again. Some questions get other chats' turns, which must not count against them."""
    examples = [*model_labelled(data), *public.clapnq(data)]
    examples += rng.sample(list(public.summaries(data, rng)), 20)
    chats = [example.turns[-3:-1] for example in examples if len(example.turns) > 2]
    for example in examples:
        if len(example.turns) == 1 and rng.random() < 0.15:
            example.turns = [*rng.choice(chats), *example.turns]
    items = _windows_of(examples, tokenizer, rng)
    return (item for item in items if any(item[1]) or rng.random() < 0.6)


def _windows_of(examples: Sequence[Example], tokenizer: Any, rng: random.Random) -> Iterator[Item]:
    for example in examples:
        *earlier, (_, question) = map(Turn._make, example.turns)
        if rng.random() < 0.5:  # or a set's way of asking would tell whether its questions have answers
            question = question.removesuffix("?") if question.endswith("?") else f"{question.removesuffix('.')}?"
        wanted = dict.fromkeys(example.optional, 0.4) | dict.fromkeys(example.required, 1.0)
        targets = (wanted.get(number, 0.0) for number in range(len(example.sentences)))
        for window in windows(tokenizer, earlier, question, example.sentences):
            yield window, [next(targets) for _ in window.sentences]


def finder_loss(finder: Any, item: Item, ranking_weight: float = 0.0) -> torch.Tensor:
    """The best sentence decides whether there is an answer, so it has a term of its own."""
    logits = finder(item[0])
    targets = logits.new_tensor(item[1])
    by_sentence = binary_cross_entropy_with_logits(logits, targets, reduction="sum") / 4
    margins = logits[targets == 1][:, None] - logits[targets == 0]
    misordered = softplus(-margins).sum() / max(margins.numel(), 1)
    return (
        by_sentence + binary_cross_entropy_with_logits(logits.max(), targets.max()) / 2 + ranking_weight * misordered
    )


def matcher_pass(data: Path, tokenizer: Any, rng: random.Random) -> Iterator[Example]:
    """Each conversation keeps the sources that bear on its replies and a few others, and gets one more reply."""
    phrases = Phrases(rng)
    for example in model_labelled(data):
        conveyed = {number for reply in example.replies for said in reply for number in said.conveys}
        others = sorted(set(range(len(example.sentences))) - conveyed)
        kept = conveyed.union(example.required[:_RIVALS], rng.sample(others, min(len(others), _RIVALS)))
        sentences = [text if number in kept else "" for number, text in enumerate(example.sentences)]
        question = example.turns[-1][1]
        name, label = rng.choice([("refusals.txt", "refusal"), ("small_talk.txt", "talk")])
        extra = [Said(phrases.line(name, rng.choice(question.split()).strip("?."), question), label)]
        if example.is_request and question.endswith("?") and rng.random() < 0.3:
            extra.append(Said(question, "none"))  # an echo neither answers nor asks back
        yield replace(example, documents=[sentences], replies=[*example.replies, extra])


def matcher_loss(matcher: Any, example: Example) -> torch.Tensor:
    said = [sentence for reply in example.replies for sentence in reply]
    sources = {number: text for number, text in enumerate(example.sentences) if text}
    question, *encoded = matcher.encode([example.turns[-1][1], *sources.values(), *(own.text for own in said)])
    points, sentences = encoded[: len(sources)], encoded[len(sources) :]
    logits = matcher.matches(points, sentences)
    targets = logits.new_tensor([[number in sentence.conveys for sentence in said] for number in sources])
    loss = binary_cross_entropy_with_logits(logits, targets, reduction="sum", pos_weight=logits.new_tensor(2.0)) / 4
    roles = [list(Role).index(_ROLES.get(sentence.label, Role.STATEMENT)) for sentence in said]
    roles += [0] * len(points)
    role_logits = matcher.roles([*sentences, *points])
    weights = logits.new_tensor([1.0] * len(said) + [0.1] * len(points))  # a few of the sources are headings
    loss += (cross_entropy(role_logits, torch.tensor(roles, device=logits.device), reduction="none") @ weights) / 3
    is_request = logits.new_tensor([example.is_request])
    weight = 0.5 if example.is_request else 3.0  # remarks are rare
    return loss + weight * binary_cross_entropy_with_logits(matcher.requests([question]), is_request)


def train(network: Any, items: Sequence[Any], loss_of: Callable[[Any], torch.Tensor], batch_size: int) -> None:
    trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    rates = {"lora_": 6e-4, "match_head": 2e-2, "": 3e-3}
    groups: dict[str, list[torch.Tensor]] = {part: [] for part in rates}
    for name, weight in trained.items():
        groups[next(part for part in rates if part in name)].append(weight)
    optimizer = torch.optim.AdamW([{"params": groups[part], "lr": rates[part]} for part in rates], weight_decay=0.0)
    steps = len(items) // batch_size
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    losses, started = [], time.perf_counter()
    for step in range(1, steps + 1):
        for item in items[(step - 1) * batch_size : step * batch_size]:
            loss = loss_of(item)
            (loss / batch_size).backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 25 == 0:
            mean = sum(losses[-25 * batch_size :]) / 25 / batch_size
            print(f"step {step} of {steps}: loss {mean:.3f}, {time.perf_counter() - started:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work_dir", type=Path, default=Path("runs/reply_judge"))
    args = parser.parse_args()
    args.work_dir.mkdir(parents=True, exist_ok=True)
    finder, matcher = FinderModel(), MatcherModel()
    passes: list[tuple[Any, Callable[..., Any], Callable[..., torch.Tensor], int]] = [
        (matcher, matcher_pass, matcher_loss, 4),
        (finder, first_pass, finder_loss, 8),
        (finder, second_pass, partial(finder_loss, ranking_weight=1.5), 6),
    ]
    latest: dict[Path, Path] = {}  # for each shipped file, that of its last pass
    for model, items_of, loss_of, batch_size in passes:
        if not (saved := args.work_dir / f"{items_of.__name__}.safetensors").exists():
            torch.manual_seed(0)
            rng = random.Random(0)
            tokenizer, network = model.untrained()
            if model.weights in latest:
                network.load_state_dict(load_file(latest[model.weights]), strict=False)
            items = list(items_of(args.data, tokenizer, rng))
            train(network, rng.sample(items, len(items)), partial(loss_of, network), batch_size)
            trained = {
                name: weight.detach().half() for name, weight in network.named_parameters() if weight.requires_grad
            }
            save_file(trained, saved)
        latest[model.weights] = saved
    for shipped, saved in latest.items():
        shipped.write_bytes(saved.read_bytes())


if __name__ == "__main__":
    main()
