"""Export a saved model as full weights, which transformers and vLLM load by themselves."""

import logging
from pathlib import Path

from ..core.errors import InputError
from ..core.folders import locked, remove, scratch_folder
from ..generation.merging import check_same_model
from ..generation.models import adapter_base
from .model_files import MODEL_FILES, custom_code, files_in, saved_record, write_model

logger = logging.getLogger(__name__)


def export_folder(folder: Path, output: Path, overwrite: bool = False, dtype: str = "float32") -> None:
    """`dtype` is that of a merged adapter. Nothing in `output` is replaced until the new files have passed a check."""
    saved_record(folder)
    base = adapter_base(str(folder))
    if output.resolve() in (folder.resolve(), Path(base or folder).resolve()):
        raise InputError(f"The model is read from {output}. Choose another --output_dir.")
    with locked(output), scratch_folder(output, "_export-") as staging:
        stale = sorted(set(files_in(output, [*MODEL_FILES, *map(str, custom_code(folder))])))
        if stale and not overwrite:
            raise InputError(
                f"{output} already holds files that an export deletes or replaces: {', '.join(map(str, stale))}. "
                "Choose another --output_dir, or pass --overwrite_output_dir."
            )
        write_model(folder, staging, str(output), merged_as=dtype if base else None, include_prompt=True)
        if base is None:  # merged weights have been checked
            check_same_model(str(folder), str(staging), "auto")
        remove(output / file for file in stale)
        for file in files_in(output, ["*.safetensors"]):
            logger.warning(f"{output / file} is no part of the model, but vLLM may load it. Move it before serving.")
        for file in files_in(staging, ["**/*"]):
            (output / file).parent.mkdir(exist_ok=True)
            (staging / file).replace(output / file)
