"""Opens saved models."""

import os
from pathlib import Path
from typing import Any

from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError
from graphstream.state import container
from graphstream.store import migration


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved model, of this release or of an earlier one.

    Parameters
    ----------
    path
        A file that `Learner.save` wrote. Load the plugins that the model uses first.

    Returns
    -------
    Learner
        The model, ready to learn the next row.

    Examples
    --------
    >>> import tempfile
    >>> import graphstream as gs
    >>> model = gs.RollingLaplacian(window=50)
    >>> model.learn_one({"a": 0.1, "b": -0.2})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/tracker.model")
    ...     loaded = gs.load(f"{folder}/tracker.model")
    >>> loaded.window, loaded.nodes, loaded.n_rows
    (50, ['a', 'b'], 1)
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            learner = container.read(file, size, str(path), migration.READERS)
    except OSError as error:
        raise GraphstreamError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not isinstance(learner, Learner):
        raise GraphstreamError(f"{path} holds no learner. Give a file that model.save wrote.")
    return learner
