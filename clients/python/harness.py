"""What clients/run tells a client, and the comparison that the checks share."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

PORT = int(os.environ["CQL_PORT"])
CA = os.environ.get("CQL_CA")
USER = os.environ.get("CQL_USER")
PASSWORD = os.environ.get("CQL_PASSWORD")
RESTART = os.environ.get("CQL_RESTART")
CASSANDRA = "CQL_CASSANDRA" in os.environ
REPLICATION = "{'class': 'SimpleStrategy', 'replication_factor': 1}"


@dataclass
class Step:
    """A line of steps.txt."""

    cql: str
    values: list[str | int] | None = None
    rows: list[str] = field(default_factory=list)
    error: str | None = None
    mayfly: bool = False


def steps() -> list[Step]:
    lines = Path(os.environ["CQL_STEPS"]).read_text(encoding="utf-8").splitlines()
    return [Step(**json.loads(line)) for line in lines]


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"{what}: got {got!r}, want {want!r}")
