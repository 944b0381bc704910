"""TRL's sampling and scoring of a generation batch, with a method's rollouts and grades put in."""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from trl import GRPOTrainer

from ..core.calling import in_background
from ..data.conversation import CONVERSATION, Conversation
from ..data.records import Record
from ..data.transcripts import Transcript, has_failed, transcripts_of
from ..generation.rollouts import Rollout
from ..judges.report import JudgeReport
from ..text.reasoning import split_reasoning, with_closed_reasoning
from .advantages import ScoredBatch
from .reward import rows_of, unless_a_result_is_lacking
from .sharing import scoring_on_tree

# Their places in what TRL's `_generate` returns.
_COMPLETION_IDS = 1
_TOOL_MASK = 2
_COMPLETIONS = 3
_SAMPLING_MASK = 5
_EXTRA_FIELDS = 6


class Scoring:
    """TRL calls `_generate`, runs its log-prob passes, and then calls `_calculate_rewards`. We wrap both."""

    def __init__(self, trainer: GRPOTrainer, rows: list[Record], rollouts: list[Rollout] | None) -> None:
        self.trainer = trainer
        self.rows = rows
        self.rollouts = rollouts

    def run(self) -> ScoredBatch:
        trainer = self.trainer
        hooks: dict[str, Any] = {
            "_generate": partial(self._generate, trainer._generate),
            "_calculate_rewards": partial(self._calculate_rewards, trainer._calculate_rewards),
        }
        if self.rollouts is None:
            hooks["_generate_single_turn"] = trainer.sharing.in_sampling(trainer)(trainer._generate_single_turn)
        else:
            hooks["rollout_func"] = partial(_rollout_fields, self.rollouts)
        with patch.multiple(trainer, **hooks), scoring_on_tree(trainer):
            tensors = GRPOTrainer._generate_and_score_completions(trainer, self.rows)
        return ScoredBatch(
            self.rows,
            self.rollouts or [],
            self.transcripts,
            tensors,
            self.grades,
            self.rewards,
            trainer.reward_weights,
            trainer.num_generations if trainer.model.training else trainer.num_generations_eval,
            trainer.args.process_index,
        )

    def _generate(self, plain: Callable, prompts: list[Any]) -> list[Any]:
        """Reads the samples as transcripts. Judges that can be asked during the log-prob passes start here."""
        trainer = self.trainer
        with _guarding_tools(trainer):
            output = list(plain(prompts))
        if self.rollouts is not None and trainer.use_vllm and trainer.vllm_generation.return_sampling_mask:
            # TRL drops the candidate sets of a `rollout_func`, without which its importance ratio is biased.
            output[_SAMPLING_MASK] = [[token.candidates for token in rollout.tokens] for rollout in self.rollouts]
        extra = output[_EXTRA_FIELDS]
        self.transcripts = _transcripts(trainer, self.rows, output, self.rollouts)
        turns = [list(transcript.turns) for transcript in self.transcripts]
        output[_EXTRA_FIELDS] = extra | {"sampled_turns": turns, "rollout_transcripts": self.transcripts}
        full_rows = [row | added for row, added in zip(self.rows, rows_of(extra, len(self.rows)), strict=True)]
        grade = partial(trainer.grade, full_rows, self.transcripts)
        self._graded = in_background(grade).result if trainer._judges_early() else grade
        return output

    def _calculate_rewards(self, plain: Callable, *args: Any) -> torch.Tensor:
        """`(samples of all ranks, reward functions)`. The method's come from its grades, and TRL calls the user's."""
        trainer = self.trainer
        transcripts = self.transcripts
        grades = self._graded()
        grades = replace(grades, scores=unless_a_result_is_lacking(grades.scores, transcripts, {}))
        if trainer.tools:
            grades = replace(grades, reports=[*grades.reports, _report_on_tools(trainer, transcripts)])
        grades.log(trainer._log_metric, trainer._log_completion_extra)
        if CONVERSATION in self.rows[0]:
            for transcript in transcripts:
                trainer._log_metric("unrun_calls", float(transcript.awaits_tool))
        built_in = trainer.reward_funcs[: trainer.num_own_rewards]
        others = trainer.reward_funcs[trainer.num_own_rewards :]
        ours = [partial(_given, unless_a_result_is_lacking(reward.values(grades), transcripts)) for reward in built_in]
        with patch.object(trainer, "reward_funcs", ours + others), _without_missing_reward_warning():
            rewards = plain(*args)
        # TRL drops a sample only if all its rewards are missing, and would count the method's as 0.
        rewards[rewards[:, : len(built_in)].isnan().any(dim=1)] = torch.nan
        self.grades = grades
        self.rewards = rewards
        return rewards


def _rollout_fields(rollouts: list[Rollout], prompts: list[Any], trainer: GRPOTrainer) -> dict[str, Any]:
    return {
        "prompt_ids": [rollout.prompt_ids for rollout in rollouts],
        "completion_ids": [rollout.ids for rollout in rollouts],
        "env_mask": [rollout.loss_mask for rollout in rollouts],
        "logprobs": [[token.logprob for token in r.tokens] for r in rollouts] if trainer.use_vllm else None,
    }


def _guarding_tools(trainer: GRPOTrainer) -> AbstractContextManager[Any]:
    """TRL has listed each rollout's tools, an environment's included, and is about to call them."""
    if not trainer.tools:
        return nullcontext()
    trainer.toolbox.shows_images = trainer._is_vlm
    for tools in (*trainer._sync_tool_dicts, *trainer._async_tool_dicts):
        tools.update({name: trainer.toolbox.guarded(tool) for name, tool in tools.items()})
    # Given a tokenizer, TRL looks for the window on a multimodal model's outer config.
    config = trainer.model.config
    window = config.get_text_config().max_position_embeddings
    return patch.object(config, "max_position_embeddings", window, create=True)


def _transcripts(
    trainer: GRPOTrainer, rows: list[Record], output: list[Any], rollouts: list[Rollout] | None
) -> list[Transcript]:
    """From the tokens, since TRL's own decoding would drop reasoning markers, or mix in an environment's text."""
    decoder = trainer.decoder
    batch_ids = output[_COMPLETION_IDS]
    if rollouts is not None:
        parts = map(decoder.split, batch_ids, map(Rollout.turn_mask, rollouts))
        return [Transcript(turns, hints=hints) for turns, hints in parts]
    masks = output[_TOOL_MASK] or [[1] * len(ids) for ids in batch_ids]
    has_parser = trainer.tools or getattr(trainer._tokenizer, "response_template", None)
    is_parsed = has_parser and (trainer.tools or output[_TOOL_MASK] is None)
    transcripts = []
    for row, ids, mask, completion in zip(rows, batch_ids, masks, output[_COMPLETIONS], strict=True):
        turns, results = decoder.split(ids, mask)
        transcript = Transcript(turns, results, offset=0)
        if is_parsed and not isinstance(completion, str):
            transcript = _parsed(completion, transcript.answer)
        if Conversation.of(row).has_tools and not transcript.tool_results and trainer.prompts.is_call(ids):
            transcript = replace(transcript, ends_in_call=True)
        transcripts.append(transcript)
    return transcripts_of(transcripts, rows, output[_EXTRA_FIELDS].get("sampled_turns"))


def _parsed(messages: list[Record], written: str) -> Transcript:
    """As TRL's parser read a rollout, with its answer's place in the last turn as that was `written`."""
    transcript = Transcript.of([*messages[:-1], with_closed_reasoning(messages[-1], written)])
    visible = split_reasoning(transcript.answer)[1]
    if visible not in written:  # the parser has changed the text, which then would fit no tokens
        return replace(transcript, turns=(*transcript.turns[:-1], written), offset=0)
    return replace(transcript, offset=written.rindex(visible) - transcript.answer.rindex(visible))


def _report_on_tools(trainer: GRPOTrainer, transcripts: list[Transcript]) -> JudgeReport:
    """A tool that keeps failing leaves nothing to learn from, so it stops the run as a judge does."""
    failures = [any(map(has_failed, said.tool_results)) for said in transcripts if said.tool_results]
    causes = Counter("an exception or a timeout, named in an earlier warning" for failed in failures if failed)
    names = " or ".join(tool.__name__ for tool in trainer.tools)
    return JudgeReport(names, len(failures), causes, role="tool")


def _given(values: list[float | None], /, **columns: Any) -> list[float | None]:
    return values


def _without_missing_reward_warning() -> AbstractContextManager[Any]:
    """TRL's prints a whole row at every step, where `Alarms` gives the cause once."""

    def keep(record: logging.LogRecord) -> bool:
        return "All reward functions returned `None`" not in record.getMessage()

    trl_logger = logging.getLogger(GRPOTrainer.__module__)
    return patch.object(trl_logger, "filters", [*trl_logger.filters, keep])
