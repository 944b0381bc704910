"""`export`: a trained model as merged weights in a folder."""

from dataclasses import dataclass
from pathlib import Path

from ..core.settings import REQUIRED, OverwriteSettings, setting
from ..reporting.export import export_folder
from ..workflows.flags import parse


@dataclass(kw_only=True)
class ExportArguments(OverwriteSettings):
    model_name_or_path: str = setting(REQUIRED, "A folder that `train` or `compare` saved.")
    output_dir: str = setting(REQUIRED, "Where the weights, the tokenizer and the card go.")
    dtype: str = setting(
        "float32",
        "For a merged adapter. 'bfloat16' and 'float16' take half the memory, and round away part of the update.",
        choices=("float32", "bfloat16", "float16"),
    )


def run(argv: list[str]) -> None:
    (args,) = parse("export", (ExportArguments,), argv)
    export_folder(Path(args.model_name_or_path), Path(args.output_dir), args.overwrite_output_dir, args.dtype)
    print(f"Wrote the model to {args.output_dir}. Its logits and stop tokens match the trained model's.")
