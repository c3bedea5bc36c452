"""A model's files from Hugging Face."""

from collections.abc import Sequence
from pathlib import Path

from gazelab.analysis.models.model_maps import UnavailableError
from gazelab.analysis.models.request import needs_models_extra

HUB_TIMEOUT_S = 5


def hub_folder(name: str, revision: str, files: Sequence[str], remedy: str) -> Path:
    """The model's folder in Hugging Face's cache. The hub is asked only if a file is not there."""
    with needs_models_extra(name):
        import huggingface_hub as hub

    try:
        paths = [hub.try_to_load_from_cache(name, file, revision=revision) for file in files]
        if not all(isinstance(path, str) for path in paths):
            # A download retries for minutes behind a firewall. This asks once, and briefly.
            url = hub.hf_hub_url(name, files[0], revision=revision)
            hub.get_hf_file_metadata(url, timeout=HUB_TIMEOUT_S)
            paths = [hub.hf_hub_download(name, file, revision=revision) for file in files]
    except Exception as error:  # The client's errors change with its HTTP library.
        raise UnavailableError(
            f"{name} could not be downloaded from Hugging Face ({type(error).__name__}). {remedy}"
        ) from error
    return Path(str(paths[0])).parent
