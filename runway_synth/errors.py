"""The error that users are meant to read."""


class RunwaySynthError(ValueError):
    """Bad input or a refused action. The message names the cause, and nothing was lost."""


def listed(heading: str, faults: list[str], shown: int = 20) -> str:
    more = [f"... and {len(faults) - shown:,} more"] * (len(faults) > shown)
    return "\n  ".join([heading, *faults[:shown], *more])
