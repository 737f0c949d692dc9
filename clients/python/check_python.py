"""Apache's Python driver: as it comes, or on protocol v3 with Snappy when the server wants TLS."""

import logging
import ssl
import subprocess
import time
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from functools import cache
from logging.handlers import BufferingHandler
from uuid import UUID

from cassandra import AlreadyExists, AuthenticationFailed, InvalidRequest
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable, Session
from cassandra.protocol import ConfigurationException, SyntaxException
from cassandra.query import UNSET_VALUE, BatchStatement, SimpleStatement
from cassandra.util import Date, Duration, Time
from harness import CA, CASSANDRA, PASSWORD, PORT, REPLICATION, RESTART, USER, expect, steps

KEYSPACE = "clients_python"
ERRORS = {
    SyntaxException: "Syntax",
    InvalidRequest: "Invalid",
    ConfigurationException: "Config",
    AlreadyExists: "AlreadyExists",
}
# The driver first offers two of a vendor's protocols, and logs the refusal that steps.txt asks for.
EXPECTED_WARNINGS = (
    "Downgrading core protocol version from 66 to 65 ",
    "Downgrading core protocol version from 65 to 5 ",
    "Error preparing query",
    *(["Server warning: `USE <keyspace>` with prepared statements"] if CASSANDRA else []),
)
KINDS = {
    "c_ascii": "plain",
    "c_bigint": -9007199254740993,
    "c_blob": b"\x00\xff",
    "c_boolean": True,
    "c_date": Date("1969-07-20"),
    "c_decimal": Decimal("-12.50"),
    "c_double": 0.1,
    "c_duration": Duration(1, 2, 3),
    "c_float": 1.5,
    "c_inet": "2001:db8::1",
    "c_smallint": -300,
    "c_text": "éphémère",
    "c_time": Time("01:02:03.000000004"),
    "c_timestamp": datetime(2030, 1, 2, 3, 4, 5, 678000),
    "c_timeuuid": UUID("5b6962dc-bc6c-11ee-8d10-0242ac120002"),
    "c_tinyint": -7,
    "c_uuid": UUID("0f8fad5b-d9cb-469f-a165-70867728950e"),
    "c_varint": 2**64,
    "c_list": [3, 1, 3],
    "c_set": {"a", "b"},
    "c_map": {"x": [1, 2]},
    "c_tuple": (1, "one"),
    "c_udt": ("Oslo", 150),
    "c_vector": [0.5, -2.0],
}


def connect(keyspace: str | None = None, password: str | None = PASSWORD) -> Session:
    if not CA:
        return Cluster(port=PORT).connect(keyspace)
    return Cluster(
        port=PORT,
        protocol_version=3,
        compression="snappy",
        ssl_context=ssl.create_default_context(cafile=CA),
        auth_provider=PlainTextAuthProvider(USER, password),
    ).connect(keyspace)


def eventually(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 30
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


def cell(value: object) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def check_steps(session: Session) -> None:
    prepare = cache(session.prepare)
    for step in steps():
        rows, error = [], None
        try:
            statement = SimpleStatement(step.cql) if step.values is None else prepare(step.cql).bind(step.values)
            statement.fetch_size = 2
            rows = ["|".join(map(cell, row)) for row in session.execute(statement)]
        except tuple(ERRORS) as refusal:
            error = ERRORS[type(refusal)]
        expect(step.cql, (rows, error), (step.rows, step.error))


def check_types(session: Session) -> None:
    names, markers = ", ".join(KINDS), ", ".join(f":{name}" for name in KINDS)
    session.execute(session.prepare(f"INSERT INTO kinds (k, {names}) VALUES (2, {markers})"), KINDS)
    for key in 1, 2:
        row = session.execute("SELECT * FROM kinds WHERE k = %s", [key]).one()
        for name, want in KINDS.items():
            expect(f"{name} of row {key}", getattr(row, name), want)


def check_batch(session: Session) -> None:
    insert = session.prepare("INSERT INTO events (k, c, v) VALUES ('b', ?, ?)")
    batch = BatchStatement()
    batch.add(insert, [1, "long " * 100])
    batch.add("INSERT INTO events (k, c, v) VALUES ('b', 2, 'kept')")
    session.execute(batch)
    if session.cluster.protocol_version >= 4:
        session.execute(insert, [2, UNSET_VALUE])
    rows = session.execute("SELECT v FROM events WHERE k = 'b'")
    expect("batch", [row.v for row in rows], ["kept", "long " * 100])


def check_metadata(session: Session, other: Session) -> None:
    keyspace = session.cluster.metadata.keyspaces[KEYSPACE]
    order = [(c.name, c.cql_type, c.is_reversed) for c in keyspace.tables["events"].primary_key]
    expect("primary key", order, [("k", "text", False), ("c", "int", True)])
    expect("fields", keyspace.user_types["place"].field_names, ["city", "zip"])
    expect("index", keyspace.indexes["by_tag"].index_options, {"target": "tag"})
    expect("replicas", len(session.cluster.metadata.get_replicas(KEYSPACE, b"a")), 1)
    other.execute(f"CREATE TABLE {KEYSPACE}.announced (k int PRIMARY KEY)")
    eventually("schema event", lambda: "announced" in session.cluster.metadata.keyspaces[KEYSPACE].tables)


def check_restart(session: Session, restart: str) -> None:
    select = session.prepare("SELECT owner FROM leases WHERE name = ?")
    subprocess.run([restart], check=True)

    def answers() -> bool:
        try:
            expect("after a restart", session.execute(select, ["lock"]).one().owner, "bob")
        except NoHostAvailable:
            return False
        return True

    eventually("reconnection", answers)


def check_wrong_password() -> None:
    errors = []
    try:
        connect(password="wrong")
    except NoHostAvailable as refusal:
        errors = [type(error) for error in refusal.errors.values()]
    expect("wrong password", errors, [AuthenticationFailed])


def main() -> None:
    log = BufferingHandler(capacity=10_000)
    logging.basicConfig(level=logging.WARNING, handlers=[log])
    other = connect()
    other.execute(f"DROP KEYSPACE IF EXISTS {KEYSPACE}")
    other.execute(f"CREATE KEYSPACE {KEYSPACE} WITH replication = {REPLICATION}")
    session = connect(KEYSPACE)
    expect("protocol", session.cluster.protocol_version, 3 if CA else 5)
    check_steps(session)
    check_types(session)
    check_batch(session)
    check_metadata(session, other)
    warnings = (record.getMessage() for record in log.buffer)
    expect("warnings", [text for text in warnings if not text.startswith(EXPECTED_WARNINGS)], [])
    if CA:
        check_wrong_password()
    if RESTART:
        check_restart(session, RESTART)


if __name__ == "__main__":
    main()
