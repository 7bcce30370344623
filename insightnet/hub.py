"""Finds a pretrained model, in a folder or on the Hugging Face hub.

The hub's client is imported on use: it is large, and English needs none of it.
"""

from pathlib import Path

from insightnet.errors import InsightNetError


def model_files(name: str, *files: str) -> list[Path]:
    """A hub model is downloaded once, and then read from the hub's cache with no network."""
    if (folder := Path(name)).is_dir():
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise InsightNetError(f"the model {name} has no {missing[0]}")
        return [folder / file for file in files]
    try:
        return [_hub_file(name, file) for file in files]
    except (OSError, ValueError) as error:
        raise InsightNetError(f"can't fetch the model {name}: {error}") from error


def _hub_file(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))


def model_folder(name: str) -> Path:
    """All files of `owner/name[@revision]`, from one commit."""
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    try:
        return Path(snapshot_download(repository, revision=revision or None))
    except (OSError, ValueError) as error:
        raise InsightNetError(
            f"{name} is no folder, and the hub doesn't give it: {error}"
        ) from error
