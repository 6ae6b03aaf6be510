"""The mistakes that a caller may want to tell apart. Every other one is a plain `ValueError`."""


class NotLearnedError(ValueError):
    """The call needs something that has not been learned."""


class InvalidGoalError(ValueError):
    """The goal cannot be read, or names something that is not there."""


class MismatchError(ValueError):
    """What was learned or saved was for other skills, objects or observations."""


class TooLargeError(ValueError):
    """The work would not fit in memory."""
