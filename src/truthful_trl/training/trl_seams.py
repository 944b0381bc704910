"""Every use of the private parts of TRL and transformers. tests/training/test_trl_contract.py pins each one."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from accelerate.utils import send_to_device
from transformers import Trainer, TrainingArguments
from trl import GRPOTrainer
from trl.trainer.utils import RepeatSampler, permute_sequence_dict, split_tensor_dict

from ..core.calling import in_background
from ..core.errors import InputError
from ..core.folders import locked
from ..data.conversation import CONVERSATION, Conversation
from ..data.records import Record
from ..data.transcripts import Transcript, has_failed, transcripts_of
from ..generation.models import share_weights
from ..generation.prefix_sharing.caches import PrefixCache
from ..generation.prefix_sharing.forward import TreeForward
from ..generation.rollouts import Rollout, RolloutGenerator, Token
from ..judges.report import JudgeReport
from ..reporting.card import one_line
from ..text.reasoning import split_reasoning, with_closed_reasoning
from . import publishing, resuming, run_settings
from .model_setup import keep_trained_weights_in_fp32, pin_base
from .resuming import STATE_FILE
from .reward import Grades, rows_of, unless_a_result_is_lacking
from .vllm_setup import greedy_vllm

_ROW_NUMBERS = "row_numbers"
_ROLLOUTS_FORMAT_VERSION = 1
# Their places in what TRL's `_generate` returns.
_COMPLETION_IDS = 1
_TOOL_MASK = 2
_COMPLETIONS = 3
_SAMPLING_MASK = 5
_EXTRA_FIELDS = 6


class CheckpointHooks(Trainer):
    """Calls `publishing` and `resuming` at the points of saving and loading for which there is no callback."""

    starting_model: dict[str, Any] | None = None
    purpose: str | None = None  # for the model card, where the method's own would be untrue

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(model, *args, **kwargs)
        keep_trained_weights_in_fp32(self)
        self.base_model_record = pin_base(self.model, model, self.args)

    def keep_settings_of(self, checkpoint: Path) -> None:
        """Called on every rank, before a resumed run's settings are compared with the checkpoint's."""

    def save_method_state(self, checkpoint: Path) -> None:
        """Called on every rank, before the checkpoint counts as complete."""

    def load_method_state(self, checkpoint: Path) -> None:
        """Called on every rank, when training resumes."""

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        with locked(Path(self.args.output_dir)):
            self.starting_model = self.starting_model or run_settings.starting_model(self)
            if checkpoint := resuming.checked_checkpoint(self, resume_from_checkpoint):
                self.keep_settings_of(Path(checkpoint))
                run_settings.check(self, Path(checkpoint))
            with resuming.saving_on_sigterm(self):
                return super().train(checkpoint, *args, **kwargs)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        publishing.save_record(self, output_dir)  # first, since it completes the generation config
        super().save_model(output_dir, _internal_call)
        share_weights(Path(output_dir or self.args.output_dir))

    def save_without_pushing(self) -> None:
        self.save_model(_internal_call=True)

    def create_model_card(self, model_name: str | None = None, *args: Any, **kwargs: Any) -> None:
        title = model_name and one_line(model_name)
        options = dict(zip(("dataset_name", "tags"), args, strict=False)) | kwargs
        if not re.fullmatch(r"[\w.-]+(/[\w.-]+)?", str(options.get("dataset_name"))):  # a pattern or an address
            del options["dataset_name"]
        super().create_model_card(model_name=title, **options)
        publishing.extend_card(self, title)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        publishing.open_repo(self, token, private)

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        *,
        merge_adapter: bool = False,
        **card_options: Any,
    ) -> Any:
        """As in transformers, with only the model's own files. `merge_adapter` pushes weights that need no peft."""
        if self.hub_model_id is None:
            self.init_hf_repo(token, private)
        commit = {"commit_message": commit_message, "token": token, "revision": revision}
        push = publishing.push_model(self, merge_adapter, card_options, **commit)
        return push.result() if push and blocking else push

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """transformers would upload whole folders. `_save_checkpoint` pushes, once TRL too has written its state."""

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if self.state.global_step < self.state.max_steps:  # transformers would take a step more after the last
            super()._run_epoch(*args, **kwargs)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        folder = Path(self._get_output_dir(trial), f"checkpoint-{self.state.global_step}")
        if self.args.should_save:  # an earlier run's would mark half-replaced files as complete
            (folder / STATE_FILE).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(self, GRPOTrainer):
            _save_pending_rollouts(self, folder)
        if self.args.should_save:
            run_settings.save(self, folder)
        self.save_method_state(folder)
        super()._save_checkpoint(model, trial)
        publishing.push_checkpoint(self, folder)

    def _save_rng_state(self, output_dir: str) -> None:
        """The last thing that each rank writes, before the first writes the state file."""
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if checkpoint is not None:
            with run_settings.keeping_hyperparameters(self):
                super()._load_optimizer_and_scheduler(checkpoint)
            if isinstance(self, GRPOTrainer):
                _load_pending_rollouts(self, Path(checkpoint))
            self.load_method_state(Path(checkpoint))


def score(
    trainer: GRPOTrainer, rows: list[Record], rollouts: list[Rollout] | None, grade: Callable, grades_early: bool
) -> tuple[list[Transcript], Record, Grades, torch.Tensor]:
    """Run TRL's sampling, unless `rollouts` are given, then its log-prob passes, `grade` and the user's rewards.

    With `grades_early`, `grade` runs in a thread during those passes.

    Returns:
        This rank's transcripts, batch and grades, and the `(samples of all ranks, reward functions)` rewards.
    """
    generate = trainer._generate
    calculate_rewards = trainer._calculate_rewards
    built_in = trainer.reward_funcs[: trainer.num_own_rewards]
    others = trainer.reward_funcs[trainer.num_own_rewards :]
    graded: Any = None
    transcripts: list[Transcript] = []
    grades = Grades((), ())
    rewards = torch.empty(0)

    def generate_and_start_grading(prompts: list[Any]) -> list[Any]:
        nonlocal graded, transcripts
        with _guarding_tools(trainer):
            output = list(generate(prompts))
        if rollouts is not None and trainer.use_vllm and trainer.vllm_generation.return_sampling_mask:
            # TRL drops the candidate sets of a `rollout_func`, without which its importance ratio is biased.
            output[_SAMPLING_MASK] = [[token.candidates for token in rollout.tokens] for rollout in rollouts]
        extra = output[_EXTRA_FIELDS]
        transcripts = _transcripts(trainer, rows, output, rollouts)
        turns = [list(transcript.turns) for transcript in transcripts]
        output[_EXTRA_FIELDS] = extra | {"sampled_turns": turns, "rollout_transcripts": transcripts}
        full_rows = [row | added for row, added in zip(rows, rows_of(extra, len(rows)), strict=True)]
        graded = partial(grade, full_rows, transcripts)
        graded = in_background(graded).result if grades_early else graded
        return output

    def calculate_or_drop(*args: Any) -> torch.Tensor:
        nonlocal grades, rewards
        grades = graded()
        grades = replace(grades, scores=unless_a_result_is_lacking(grades.scores, transcripts, {}))
        if trainer.tools:
            grades = replace(grades, reports=[*grades.reports, _report_on_tools(trainer, transcripts)])
        grades.log(trainer._log_metric, trainer._log_completion_extra)
        if CONVERSATION in rows[0]:
            for transcript in transcripts:
                trainer._log_metric("unrun_calls", float(transcript.awaits_tool))
        ours = [partial(_given, unless_a_result_is_lacking(reward.values(grades), transcripts)) for reward in built_in]
        with patch.object(trainer, "reward_funcs", ours + others), _without_missing_reward_warning():
            rewards = calculate_rewards(*args)
        # TRL drops a sample only if all its rewards are missing, and would count the method's as 0.
        rewards[rewards[:, : len(built_in)].isnan().any(dim=1)] = torch.nan
        return rewards

    hooks: dict[str, Any] = {"_generate": generate_and_start_grading, "_calculate_rewards": calculate_or_drop}
    if rollouts is None:
        hooks["_generate_single_turn"] = trainer.sharing.in_sampling(trainer)(trainer._generate_single_turn)
    else:
        hooks["rollout_func"] = partial(_rollout_fields, rollouts)
    with patch.multiple(trainer, **hooks), scoring_on_tree(trainer):
        tensors = GRPOTrainer._generate_and_score_completions(trainer, rows)
    return transcripts, tensors, grades, rewards


def drop_own_reward(trainer: GRPOTrainer, name: str) -> None:
    place = trainer.reward_func_names.index(name)
    for listed in (trainer.reward_funcs, trainer.reward_func_names, trainer.reward_processing_classes):
        del listed[place]
    trainer.reward_weights = torch.cat([trainer.reward_weights[:place], trainer.reward_weights[place + 1 :]])
    trainer.num_own_rewards -= 1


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


def _report_on_tools(trainer: GRPOTrainer, transcripts: list[Transcript]) -> JudgeReport:
    """A tool that keeps failing leaves nothing to learn from, so it stops the run as a judge does."""
    failures = [any(map(has_failed, said.tool_results)) for said in transcripts if said.tool_results]
    causes = Counter("an exception or a timeout, named in an earlier warning" for failed in failures if failed)
    names = " or ".join(tool.__name__ for tool in trainer.tools)
    return JudgeReport(names, len(failures), causes, role="tool")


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


def _given(values: list[float | None], /, **columns: Any) -> list[float | None]:
    return values


def _rollout_fields(rollouts: list[Rollout], prompts: list[Any], trainer: GRPOTrainer) -> dict[str, Any]:
    return {
        "prompt_ids": [rollout.prompt_ids for rollout in rollouts],
        "completion_ids": [rollout.ids for rollout in rollouts],
        "env_mask": [rollout.loss_mask for rollout in rollouts],
        "logprobs": [[token.logprob for token in r.tokens] for r in rollouts] if trainer.use_vllm else None,
        "is_evaluation": [not trainer.model.training] * len(rollouts),
    }


@contextmanager
def _without_missing_reward_warning() -> Iterator[None]:
    """TRL's prints a whole row at every step, where `Alarms` gives the cause once."""

    def keep(record: logging.LogRecord) -> bool:
        return "All reward functions returned `None`" not in record.getMessage()

    logging.getLogger(GRPOTrainer.__module__).addFilter(keep)
    try:
        yield
    finally:
        logging.getLogger(GRPOTrainer.__module__).removeFilter(keep)


def empty_rollouts(trainer: GRPOTrainer, prompts: list[Any]) -> list[Rollout]:
    prompt_ids, images = trainer._tokenize_prompts(prompts) if prompts else ([], None)
    if images is not None:
        raise InputError(f"{type(trainer).__name__} trains on text alone, but the prompts hold images.")
    return list(map(Rollout, prompt_ids))


def rollout_generator(trainer: GRPOTrainer, prefixes: PrefixCache | None = None) -> RolloutGenerator:
    """TRL's own sampling, on whichever backend it uses. `prefixes` keeps each round's keys and values for the next."""
    backend = trainer.vllm_generation if trainer.use_vllm else trainer.generation_config
    limit_name = "max_completion_length" if trainer.use_vllm else "max_new_tokens"

    def sample(inputs: list[list[int]], limit: int) -> list[list[Token]]:
        was_training = trainer.model.training
        with patch.object(backend, limit_name, limit), trainer.sharing.in_sampling(trainer, prefixes):
            # A group size of 1: vLLM's server would otherwise take every n-th input for its whole group.
            ids, logprobs, candidates = trainer._generate_single_turn(inputs, None, 1)
        if trainer.model.training != was_training:  # continuous batching leaves the model in train mode
            trainer.model.train(was_training)
        return [
            [
                Token(id_, logprobs and logprobs[row][place], candidates and candidates[row][place])
                for place, id_ in enumerate(ids[row])
            ]
            for row in range(len(inputs))
        ]

    window = getattr(trainer.model.config.get_text_config(), "max_position_embeddings", None)
    if trainer.use_vllm:
        window = trainer.vllm_window or window
    return RolloutGenerator(sample, trainer.eos_token_ids, window)


def evaluating_in_order(trainer: GRPOTrainer) -> AbstractContextManager[Any]:
    """TRL shuffles even the rows that it evaluates."""
    sampler = partial(RepeatSampler, mini_repeat_count=trainer.num_generations_eval, shuffle=False)
    return patch.object(trainer, "_get_eval_sampler", sampler)


def greedy_decoding(trainer: GRPOTrainer) -> AbstractContextManager[Any]:
    if trainer.use_vllm:
        return greedy_vllm(trainer.vllm_generation)
    return patch.multiple(
        trainer.generation_config, do_sample=False, temperature=1.0, top_p=1.0, top_k=None, min_p=None
    )


@contextmanager
def scoring_on_tree(trainer: GRPOTrainer, wanted: torch.Tensor | None = None) -> Iterator[list[torch.Tensor]]:
    """Run TRL's log-prob passes on a prefix tree, where the trainer shares prompts. Yields each pass's log-probs."""
    plain = trainer._get_per_token_logps_and_entropies
    passes = []

    def on_tree(model: torch.nn.Module, *args: Any, **kwargs: Any) -> Any:
        result = plain(TreeForward(model, wanted) if trainer.sharing.scoring else model, *args, **kwargs)
        passes.append(result[0].detach())
        return result

    with patch.object(trainer, "_get_per_token_logps_and_entropies", on_tree):
        yield passes


def prepare_inputs(trainer: GRPOTrainer, rows: Any) -> Record:
    """TRL's, with its shuffle undone within each optimizer step, so that a group's rows meet in one micro-batch."""
    if not (trainer.sharing.keeps_groups and trainer.model.training):
        return GRPOTrainer._prepare_inputs(trainer, rows)
    step = trainer._generate_and_score_completions
    batch = {}

    def numbered_step(rows: list[Record]) -> Record:
        batch.update(step(rows) | {_ROW_NUMBERS: torch.arange(len(rows))})
        return batch

    with patch.object(trainer, "_generate_and_score_completions", numbered_step):
        GRPOTrainer._prepare_inputs(trainer, rows)
    micro_batches = trainer.args.steps_per_generation
    if batch:  # else TRL went on with the batch that it had
        optimizer_steps = max(1, micro_batches // trainer.args.gradient_accumulation_steps)
        shuffled = torch.cat([micro_batch[_ROW_NUMBERS] for micro_batch in trainer._buffered_inputs])
        order = shuffled.view(optimizer_steps, -1).sort(dim=1).values.flatten()
        trainer._buffered_inputs = split_tensor_dict(permute_sequence_dict(batch, order), micro_batches)
    return trainer._buffered_inputs[trainer._step % micro_batches]


def _rollouts_file(args: TrainingArguments, checkpoint: Path) -> Path:
    return checkpoint / f"rollouts_{args.process_index}_of_{args.world_size}.pt"


def _save_pending_rollouts(trainer: GRPOTrainer, checkpoint: Path) -> None:
    """A checkpoint may fall part of the way through a generation batch."""
    args = trainer.args
    is_pending = trainer._step % (args.steps_per_generation * trainer.num_iterations)
    # Images cannot be loaded without unpickling, so a batch that has them is sampled again.
    if is_pending and not args.save_only_model and "images" not in trainer._buffered_inputs[0]:
        saved = {
            "format_version": _ROLLOUTS_FORMAT_VERSION,
            "step": trainer._step,
            "batches": trainer._buffered_inputs,
        }
        torch.save(saved, _rollouts_file(args, checkpoint))


def _load_pending_rollouts(trainer: GRPOTrainer, checkpoint: Path) -> None:
    if not (path := _rollouts_file(trainer.args, checkpoint)).exists():
        return
    saved = torch.load(path, map_location="cpu", weights_only=True)
    if saved["format_version"] > _ROLLOUTS_FORMAT_VERSION:
        raise InputError(f"{path} needs a newer truthful_trl.")
    if len(saved["batches"]) == trainer.args.steps_per_generation and not trainer.args.ignore_data_skip:
        trainer._step = saved["step"]
        trainer._buffered_inputs = send_to_device(saved["batches"], trainer.accelerator.device)


def metrics(trainer: GRPOTrainer, mode: str | None = None) -> dict[str, list[float]]:
    """Each metric's values since the last log, which TRL will average."""
    return trainer._metrics[mode or ("train" if trainer.model.training else "eval")]


def log_metric(trainer: GRPOTrainer, name: str, value: float) -> None:
    """For use while rolling out: TRL averages these over calls and ranks when it scores the batch."""
    trainer._log_metric(name, value)


def completion_logs(trainer: GRPOTrainer) -> dict[str, Any]:
    """The latest batch's `prompt`, `completion`, `rewards`, `advantages` and `extra` columns, of all ranks."""
    return trainer._logs


def has_entropy_bonus(trainer: GRPOTrainer) -> bool:
    return trainer._entropy_bonus_enabled


def is_sharded(trainer: GRPOTrainer) -> bool:
    return trainer.is_fsdp_enabled or trainer._dist.is_zero3 or trainer.get_tp_size() > 1
