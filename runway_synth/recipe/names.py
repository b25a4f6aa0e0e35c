"""What splits and configs may be called."""

import re
from typing import Annotated

from pydantic import AfterValidator

from runway_synth.errors import RunwaySynthError


def check_split_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_]{1,64}", name) or name.lower() == "all":
        raise RunwaySynthError(
            f"'{name}' can't name a split: use up to 64 letters, digits and underscores, not 'all'"
        )
    return name


def check_config_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise RunwaySynthError(
            f"'{name}' can't be a name: use up to 64 letters, digits, '_' and '-'"
        )
    return name


SplitName = Annotated[str, AfterValidator(check_split_name)]
ConfigName = Annotated[str, AfterValidator(check_config_name)]
