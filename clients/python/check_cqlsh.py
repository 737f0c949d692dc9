"""Apache's cqlsh: the shared steps, DESCRIBE and COPY."""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import CA, CASSANDRA, PASSWORD, PORT, REPLICATION, USER, Step, expect, steps

KEYSPACE = "clients_cqlsh"
ERRORS = {
    "SyntaxException": "Syntax",
    "InvalidRequest": "Invalid",
    "ConfigurationException": "Config",
    "AlreadyExists": "AlreadyExists",
}
# A command whose one line of output separates the answers.
SEPARATOR, SEPARATOR_OUTPUT = "CONSISTENCY;", "Current consistency level is ONE.\n"


def cqlsh(home: Path, script: str) -> str:
    """Runs a script, and returns its output and errors in order."""
    (home / "script.cql").write_text(script, encoding="utf-8")
    command = [str(Path(sys.executable).with_name("cqlsh")), "127.0.0.1", str(PORT), "-f", "script.cql"]
    environment = {**os.environ, "HOME": str(home), "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "TZ": "UTC"}
    if CA:
        credentials = home / "credentials"
        credentials.touch(mode=0o600)
        credentials.write_text(f"[PlainTextAuthProvider]\nusername = {USER}\npassword = {PASSWORD}\n")
        command += ["--ssl", "--credentials", str(credentials)]
        environment["SSL_CERTFILE"] = CA
    output = subprocess.run(
        command, cwd=home, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        encoding="utf-8", timeout=100, check=False,
    ).stdout
    # cqlsh warns of every release but its own, 5.0.0, which is the one that Mayfly reports.
    return re.sub(r"WARNING: cqlsh was built against .*\n", "", output) if CASSANDRA else output


def inline(step: Step) -> str:
    """Writes a step's values as literals, since cqlsh cannot bind."""
    literals = (str(v) if isinstance(v, int) else "'" + v.replace("'", "''") + "'" for v in step.values or [])
    return re.sub(r"\?", lambda _: next(literals), step.cql)


def answer(output: str) -> tuple[list[str], str | None]:
    """Reads a table or an error. Any other output, such as a warning, counts as an error."""
    if table := re.fullmatch(r"\n.*\n[-+]+\n((?:.+\n)*)\n*(?:\(\d+ rows\)\n)?", output):
        spelling = {"True": "true", "False": "false"}
        rows = ([cell.strip() for cell in line.split("|")] for line in table[1].splitlines())
        return ["|".join(spelling.get(cell, cell) for cell in row) for row in rows], None
    if error := re.fullmatch(r"script.cql:\d+:(\w+): .*\n", output):
        return [], ERRORS.get(error[1], output)
    return [], output or None


def check_steps(home: Path) -> None:
    setup = f"""DROP KEYSPACE IF EXISTS {KEYSPACE};
        CREATE KEYSPACE {KEYSPACE} WITH replication = {REPLICATION};
        USE {KEYSPACE};\n"""
    script = setup + "".join(f"{SEPARATOR}\n{inline(step)};\n" for step in steps())
    greeting, *outputs = cqlsh(home, script).split(SEPARATOR_OUTPUT)
    expect("output on connecting", greeting, "")
    for step, output in zip(steps(), outputs, strict=True):
        expect(step.cql, answer(output), (step.rows, step.error))


def check_display(home: Path) -> None:
    output = cqlsh(home, f"SELECT * FROM {KEYSPACE}.kinds;")
    want = (
        "1|plain|-9007199254740993|0x00ff|true|1969-07-20|-12.50|0.1|1mo2d3ns|1.5|2001:db8::1|[3, 1, 3]"
        "|{'x': [1, 2]}|{'a', 'b'}|-300|éphémère|01:02:03.000000004|2030-01-02 03:04:05.678000+0000"
        "|5b6962dc-bc6c-11ee-8d10-0242ac120002|-7|(1, 'one')|{city: 'Oslo', zip: 150}"
        "|0f8fad5b-d9cb-469f-a165-70867728950e|18446744073709551616|[0.5, -2]"
    )
    expect("every type", answer(output), ([want], None))


def check_dump_and_restore(home: Path) -> None:
    """Rebuilds the keyspace from DESCRIBE, and a table's rows from COPY."""
    describe, select = f"DESCRIBE KEYSPACE {KEYSPACE};\n", f"SELECT * FROM {KEYSPACE}.events;\n"
    copy = f"COPY {KEYSPACE}.events {{}} 'events.csv' WITH NUMPROCESSES = 1;\n"
    before = cqlsh(home, describe + select)
    schema = before[: before.rindex(";") + 1]
    output = cqlsh(home, f"{copy.format('TO')}DROP KEYSPACE {KEYSPACE};\n{schema}\n{copy.format('FROM')}")
    expect(output, re.findall(r"\d+ rows (?:ex|im)ported", output), ["5 rows exported", "5 rows imported"])
    expect(output, re.findall(r"(?i)warning|error|failed", output), [])
    expect("restored keyspace", cqlsh(home, describe + select), before)


def main() -> None:
    with TemporaryDirectory() as home:
        check_steps(Path(home))
        check_display(Path(home))
        check_dump_and_restore(Path(home))


if __name__ == "__main__":
    main()
