"""Opens saved models."""

import os
from pathlib import Path
from typing import Any

from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError
from graphstream.state import container


def load(path: str | os.PathLike[str]) -> Any:
    """The learner that `Learner.save` wrote. Plugins that it uses must be loaded first."""
    try:
        with Path(path).expanduser().open("rb") as file:
            learner = container.read(file, os.fstat(file.fileno()).st_size, str(path))
    except OSError as error:
        raise GraphstreamError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not isinstance(learner, Learner):
        raise GraphstreamError(f"{path} holds no learner. Give a file that model.save wrote.")
    return learner
