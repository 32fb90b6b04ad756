"""Read a saved learner."""

import json
import re
from pathlib import Path
from typing import Any

from .. import _files, policies
from .._engine import identity
from .._engine.live import FORMAT, VERSION, Learner, checksum, restore
from ..policies import Policy


def load_learner(path: _files.PathLike, policy: Policy | None = None) -> Learner:
    """Read a learner written by `Learner.save`. It carries on exactly where that stood.

    Args:
        path: The JSON file. Nothing in it is imported or executed.
        policy: Needed only for a policy of your own: one equal to the policy saved.
    """
    try:
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise KeyError("format")
        version, stated = document["format_version"], document.pop("sha256", None)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(
            f"{path} is not a saved learner, or is cut short: give a file written by "
            "`learner.save`."
        ) from None
    _files.check_version(path, version, VERSION)
    if stated != checksum(document):
        raise ValueError(f"{path} was changed or damaged after saving: restore a copy.")
    saved = document["policy"]
    if policy is None:
        if not document["built_in"]:
            call = f"load_learner(path, policy={saved['class']}(...))"
            raise ValueError(f"{path} holds your own policy: pass it as `{call}`.")
        policy = getattr(policies, saved["class"])(**saved["parameters"])
    elif _comparable(identity.describe(policy), version) != _comparable(saved, version):
        raise ValueError(f"policy={policy!r} is not the one in {path}: give {saved}.")
    try:
        return restore(policy, document)
    except (KeyError, ValueError) as error:
        raise ValueError(
            f"The state in {path} does not fit {saved['class']} as it is defined now "
            f"({error}): use the definition that saved it."
        ) from None


def _comparable(description: dict[str, Any], version: int) -> str:
    """A policy's description as text, in which NaN equals NaN.

    A parameter that is not plain data stands as a digest. In version 1 that depended on
    the library's code too, so it cannot be compared.
    """
    text = json.dumps(description, sort_keys=True)
    return re.sub(r'(?<!"sha256": )"[0-9a-f]{64}"', "", text) if version == 1 else text
