"""Private database engines, for the tests and benchmarks that execute generated SQL."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def pg_ctl():
    """Debian keeps PostgreSQL's programs off the path."""
    return str(max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default="pg_ctl"))


@contextmanager
def private_postgres(program):
    """A connection to a new server, which listens only on a socket in a temporary folder."""
    import psycopg

    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def control(*arguments):
            command = [program, "--silent", "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True)

        control("init", "-o", "--username=tests --auth=trust --encoding=UTF8 --no-locale --no-sync")
        settings = f"-c listen_addresses='' -c fsync=off -k {folder} -p 5432"
        control("start", "--log", f"{folder}/log", "-o", settings)
        try:
            address = {"host": folder, "port": 5432, "user": "tests", "dbname": "postgres"}
            with psycopg.connect(**address, autocommit=True) as connection:
                yield connection
        finally:
            control("stop", "--mode", "immediate")


@contextmanager
def local_spark(memory="2g"):
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with TemporaryDirectory() as folder:
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": memory,
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session
