"""Finding pretrained weights: in a local folder, in the hub's cache, or on the hub."""

import errno
import logging
from pathlib import Path

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from glass_perception.errors import GlassError

WEIGHTS_FILE = "model.safetensors"
# Any other repository is read from its main branch.
REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/dinov3-vits16-pretrain-lvd1689m": "114c1379950215c8b35dfcd4e90a5c251dde0d32",
    "facebook/dinov3-vitb16-pretrain-lvd1689m": "5931719e67bbdb9737e363e781fb0c67687896bc",
    "facebook/dinov3-vitl16-pretrain-lvd1689m": "ea8dc2863c51be0a264bab82070e3e8836b02d51",
    "facebook/VGGT-1B": "860abec7937da0a4c03c41d3c269c366e82abdf9",
}
LONGEST_WAIT = 86_400  # seconds
DISK_ERRORS = (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger(__name__)


def pretrained_state(repository: str, folder: str = "") -> dict[str, Tensor]:
    """The tensors of a hub model. Once they are cached the network is never asked again."""
    path = _from_folder(repository, folder) if folder else _from_hub(repository)
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise GlassError(
            f"cannot read {path} ({error}). It should be a whole copy of {WEIGHTS_FILE} "
            f"from {_page(repository)}"
        ) from error


def _page(repository: str) -> str:
    return f"https://huggingface.co/{repository}/tree/{REVISIONS.get(repository, 'main')}"


def _from_folder(repository: str, folder: str) -> Path:
    """The model's own folder, or one that holds a folder for each model."""
    given = Path(folder).expanduser()
    own = given if (given / WEIGHTS_FILE).exists() else given / Path(repository).name
    return own / WEIGHTS_FILE


def _from_hub(repository: str) -> Path:
    revision = REVISIONS.get(repository, "main")
    if pinned := _cached(repository, revision):
        return pinned
    try:
        return _download(repository, revision)
    except GlassError as error:
        # A computer that cached the main branch and then went offline must keep working.
        if not (other := _cached(repository, "main")):
            raise
        log.warning("using %s, which is not the pinned revision: %s", other, error)
        return other


def _cached(repository: str, revision: str) -> Path | None:
    found = try_to_load_from_cache(repository, WEIGHTS_FILE, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _download(repository: str, revision: str) -> Path:
    constants.HF_HUB_DISABLE_TELEMETRY = True  # a program may have imported the hub before us
    # Some set years to mean "never", which overflows the hub's HTTP library.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    by_hand = (
        f"put {WEIGHTS_FILE} from {_page(repository)} in FOLDER/{Path(repository).name}/ "
        "and give FOLDER as `backbone`"
    )
    try:
        return Path(hf_hub_download(repository, WEIGHTS_FILE, revision=revision))
    except GatedRepoError as error:
        raise GlassError(
            f"{repository} is gated: accept its licence at https://huggingface.co/{repository} "
            f"and run `hf auth login`, or {by_hand}"
        ) from error
    except Exception as error:  # a broken download raises the errors of whichever HTTP library
        if isinstance(error, OSError) and error.errno in DISK_ERRORS:
            raise GlassError(
                f"cannot store {repository} in {constants.HF_HUB_CACHE} ({error.strerror}): "
                f"set HF_HOME to a writable folder with room, or {by_hand}"
            ) from error
        raise GlassError(
            f"cannot download {repository} ({type(error).__name__}): "
            f"connect to the internet once, or {by_hand}"
        ) from error
