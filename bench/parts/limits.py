"""What oversized requests and an outage of the database cost in time and memory."""

import io
import json
import os
import signal
import time
import urllib.error
import zipfile

from measure import calls_a_second, memory_mib, report
from product import iccid, installation
from servers import send

MIB = 1 << 20


def bomb(mebibytes: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/worksheets/sheet1.xml", b" " * (mebibytes * MIB))
    return file.getvalue()


def refusals(deployment: str) -> None:
    long_list = {"task_type": "realname", "iccids": [iccid(number) for number in range(50_001)]}
    requests = {
        "JSON nested a million deep": ("/cards", b'{"tags":' + b"[" * 1_000_000),
        "a list of 50,001 cards": ("/triggers", json.dumps(long_list).encode()),
        "a cell of 512 MiB": ("/cards/import", b"iccid,note\n1," + b"x" * (512 * MIB)),
        "a row of 512 MiB of commas": ("/cards/import", b"iccid\n" + b"," * (512 * MIB)),
        "a list of 20,000,001 rows": ("/cards/import", f"{iccid(1)}\n".encode() * 20_000_001),
        "a sheet that unpacks to 1 GiB": ("/cards/import", bomb(1024)),
    }
    with installation(deployment) as simpoll, simpoll.serve(memory_cap=256 * MIB) as pid:
        for name, (path, body) in requests.items():
            started = time.monotonic()
            try:
                cause = send("POST", f"{simpoll.url}/api/v1{path}", body)["errors"][0]["message"]
            except urllib.error.HTTPError as refusal:
                cause = json.load(refusal)["detail"]
            figures = {"ms": round(1000 * (time.monotonic() - started)), "cause": cause}
            report(f"{name}, {deployment}", {**figures, "peak_mib": memory_mib(pid, "VmHWM")})


def outage() -> None:
    """PostgreSQL dies while polling runs at full speed."""
    with installation("cluster") as simpoll, simpoll.serve() as pid:
        assert simpoll.postgres
        simpoll.only_check(real_name=1)
        simpoll.import_cards(100_000)
        simpoll.release()
        samples = [(round(calls_a_second(simpoll.gateway, 5)), memory_mib(pid))]
        os.kill(simpoll.postgres.pid, signal.SIGQUIT)
        samples += [(round(calls_a_second(simpoll.gateway, 10)), memory_mib(pid)) for _ in range(4)]
    rates, memory = zip(*samples, strict=True)
    report("outage of PostgreSQL", {"calls_per_second": rates, "memory_mib": memory})
