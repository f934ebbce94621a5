"""Opens saved models."""

import logging
import os
from pathlib import Path
from typing import Any

from graphstream.core.learner import Learner
from graphstream.errors import GraphstreamError
from graphstream.state import behaviour, container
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
            saved = container.read(file, size, str(path), migration.READERS)
    except OSError as error:
        raise GraphstreamError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not isinstance(saved, dict):  # version 1 saved the learner alone
        saved = {"learner": saved}
    learner = saved.get("learner")
    if not isinstance(learner, Learner):
        raise GraphstreamError(f"{path} holds no learner. Give a file that model.save wrote.")
    if recorded := saved.get("behaviour"):
        _check_plugins(path, learner, recorded)
    return learner


def _check_plugins(path: object, learner: Learner, recorded: behaviour.Behaviour) -> None:
    """Refuse a state that other code has shaped. No state rests on a parameter that may mutate."""
    for name in behaviour.changes(recorded, lambda: behaviour.of_model(learner)):
        plugin = type(learner).__name__ if name == behaviour.ITSELF else f"its {name}"
        change = f"The code of {plugin} has changed since {path} was saved"
        if name not in learner._mutable_attributes:
            raise GraphstreamError(
                f"{change}, so what it learned would be misread. Open it with the code that saved "
                "it, or call learn_many on a new learner."
            )
        learner.mutate({name: getattr(learner, name)})
        logging.getLogger("graphstream").warning(
            "%s. All results now come from the new one.", change
        )
