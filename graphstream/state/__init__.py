"""The format of saved state. It sits below the learners, which declare what they save."""
