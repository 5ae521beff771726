import os
import shutil
import subprocess
from pathlib import Path

import pytest
import runners
from hypothesis import HealthCheck, settings
from servers import local_spark, pg_ctl, private_postgres

from dtree_rules.compiler.sql import DIALECTS

TARGETS = ["python", "python args", "javascript", "javascript args", "c", *DIALECTS]
DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The path of a public data set that the repository does not ship."""

    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"../shared/data/{name} is absent")
        return DATA / name

    return find


@pytest.fixture(scope="session")
def tool():
    """The path of a program. Only outside CI may it be absent."""

    def find(name, flag="--version"):
        path = shutil.which(name)
        if not path or subprocess.run([path, flag], capture_output=True, check=False).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def spark(tool):
    tool("java", "-version")
    with local_spark() as session:
        yield session


@pytest.fixture(scope="session")
def postgres(tool):
    """A psycopg connection, in autocommit mode."""
    with private_postgres(tool(pg_ctl())) as connection:
        yield connection


@pytest.fixture(params=TARGETS)
def engine(request, tool):
    name, _, signature = request.param.partition(" ")
    options = {"signature": signature or "row"}
    if name == "spark":
        session = request.getfixturevalue("spark")
        session.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    yield {
        "python": lambda: runners.Python(tool("python3.8"), **options),
        "javascript": lambda: runners.JavaScript(tool("node"), **options),
        "c": lambda: runners.C(tool("gcc")),
        "sqlite": runners.SQLite,
        "duckdb": runners.DuckDB,
        "postgresql": lambda: runners.PostgreSQL(request.getfixturevalue("postgres")),
        "spark": lambda: runners.Spark(session),
    }[name]()
    if name == "spark":
        session.conf.unset("spark.sql.session.timeZone")


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
