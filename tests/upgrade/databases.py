"""Scratch databases of both kinds, read by plain SQL into one form."""

import gzip
import json
import secrets
import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import UTC, date, datetime
from urllib.parse import urlsplit
from uuid import UUID

import psycopg


class Database:
    def execute(self, sql):
        with closing(self.connect()) as connection:
            connection.execute(sql)

    def rows(self):
        """Every table's rows, as dicts."""
        with closing(self.connect()) as connection:
            tables = [name for (name,) in connection.execute(self.TABLES).fetchall()]
            return {table: _rows(connection.execute(f'SELECT * FROM "{table}"')) for table in tables}


class Sqlite(Database):
    kind = "sqlite"
    # Without the full-text index and SQLite's own tables.
    TABLES = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'"

    def __init__(self, path):
        self.path, self.url = path, f"sqlite:///{path}"

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None, timeout=30)

    def restore(self, release):
        self.path.write_bytes(gzip.decompress((release / "sqlite.db.gz").read_bytes()))


class Postgres(Database):
    kind = "postgresql"
    TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"

    def __init__(self, url):
        self.url, self.name = url, urlsplit(url).path.lstrip("/")

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def restore(self, release):
        self.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()).decode())


def scratch_sqlite(folder, template=None):
    database = Sqlite(folder / "citewell.sqlite3")
    if template:
        template.execute(f"VACUUM INTO '{database.path}'")
    return database


@contextmanager
def scratch_postgres(server_url, template=None):
    address, name = urlsplit(server_url), f"citewell_test_{secrets.token_hex(4)}"
    server = Postgres(address._replace(path="/postgres").geturl())
    server.execute(f"CREATE DATABASE {name} TEMPLATE {template.name if template else 'DEFAULT'}")
    try:
        yield Postgres(address._replace(path=f"/{name}").geturl())
    finally:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _rows(cursor):
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, map(_plain, row), strict=True)) for row in cursor]


def _plain(value):
    """As SQLite stores it, but with JSON parsed."""
    match value:
        case UUID():
            return value.hex
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case date():
            return str(value)
        case str() if value.startswith(("[", "{")):
            with suppress(ValueError):
                return json.loads(value)
    return value
