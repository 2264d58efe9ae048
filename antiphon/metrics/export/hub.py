"""Uploading an export to the Hugging Face hub."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, errors

from antiphon.errors import InputError
from antiphon.metrics.export.destination import MANIFEST
from antiphon.printable import printable


class Upload:
    """Only to a repository that is new or empty: its history would keep the calls that a later upload drops."""

    def __init__(self, repository: str, *, public: bool) -> None:
        """Fails before the export is made, where it can."""
        self._api, self._public = HfApi(), public
        with _explained(f"cannot upload to {repository}"):
            user = self._api.whoami()["name"]
            self._repository = repository if "/" in repository else f"{user}/{repository}"
            with contextlib.suppress(errors.RepositoryNotFoundError):
                self._check()

    def send(self, folder: Path) -> str:
        """Returns the data set's address."""
        with _explained(f"{folder} is complete, but its upload to {self._repository} failed"):
            url = self._api.create_repo(self._repository, repo_type="dataset", private=not self._public, exist_ok=True)
            self._check()  # `private` has no effect on a repository that exists
            self._api.upload_folder(
                repo_id=self._repository,
                repo_type="dataset",
                folder_path=folder,
                ignore_patterns=[MANIFEST],
                commit_message="Add consented calls and their ratings",
            )
        return str(url)

    def _check(self) -> None:
        found = self._api.dataset_info(self._repository)
        if any(file.rfilename != ".gitattributes" for file in found.siblings or ()):
            raise InputError(
                f"{self._repository} already holds files, which may include calls that were deleted since; "
                "delete that data set on the hub, or name a new one"
            )
        if not found.private and not self._public:
            raise InputError(f"{self._repository} is public; name another, or add --public")
        if found.private and self._public:
            raise InputError(f"{self._repository} is private; name another, or leave out --public")


@contextlib.contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except errors.LocalTokenNotFoundError as error:
        raise InputError(f"{what}: log in with `hf auth login`, or set HF_TOKEN") from error
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:  # hf_xet raises RuntimeError
        raise InputError(f"{what}: {printable(str(error))}") from error
