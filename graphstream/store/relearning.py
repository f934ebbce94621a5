"""Takes a store back to where its past has changed, and learns the rows from there again."""

import copy
import itertools
import logging

from graphstream.core.learner import Learner
from graphstream.state import container
from graphstream.store import rows
from graphstream.store.journal import Journal
from graphstream.store.resume import Past


class Relearning:
    """What a store must do about its `past`, given the source's `older` rows.

    Attributes
    ----------
    is_needed
        Whether a fresh run would have learned anything else than the store has.
    cause
        Why, as a sentence. None for a difference that is not worth telling.
    """

    def __init__(self, journal: Journal, past: Past, older: rows.Spool, has_other_code: bool):
        self._journal = journal
        self._past = past
        self._older = older
        self._has_other_code = has_other_code
        self._n_rows = 0

        marks = journal.marks
        if marks["start"] is None:  # a store of version 1, which has no checksum either
            has_all_rows = len(older) >= marks["base"]["rows"]
        else:
            has_all_rows = past.is_whole
        older_differ = has_all_rows and older.digest != marks["base"]["digest"]
        self._from_the_start = older_differ or has_other_code
        self.is_needed = self._from_the_start or not past.is_same

        self.cause = None
        if has_other_code:
            self.cause = "The code of a plugin has changed."
        elif past.change:
            self.cause = f"The source has {past.change}."
        elif older_differ and past.is_same and marks["start"] is not None:
            self.cause = "The source has revised or added some of its earliest rows."

    def run(self, given: Learner) -> Learner:
        """A new learner at the end of the past, with the journal to match. `given` is the run's."""
        journal = self._journal
        past = self._past
        went_back = None if self._from_the_start else journal.go_back(past.rows, past.n_same)
        if went_back:
            learner, later = went_back
            self._n_rows = len(later)
            journal.teach(learner, [later])
            return learner

        if not self._older and not past.is_whole:
            for block in journal.earlier_blocks():
                self._older.add(block)
        # A state that other code has saved cannot be trusted, not even the first.
        origin = journal.marks["origin"]
        if self._has_other_code:
            learner = given.clone() if given.n_rows else copy.deepcopy(given)
        else:
            learner = journal.learner(origin)
        journal.begin(learner.n_rows, container.to_bytes(learner), journal.marks["first_start"])
        self._n_rows = len(self._older) + len(past.rows)
        journal.teach(learner, itertools.chain(self._older, [past.rows]))
        return learner

    def announce(self) -> None:
        """Say what was done."""
        level = logging.WARNING if self.cause else logging.INFO
        logging.getLogger("graphstream").log(
            level,
            "%s The store went back and learned %s rows again. Earlier snapshots stay as they are.",
            self.cause or "The source has re-adjusted its past.",
            f"{self._n_rows:,}",
        )
