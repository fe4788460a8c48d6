"""Calls the simulator through Alibaba Cloud's official SDK.

Usage: aliyun_sdk.py PORT CALLS, where CALLS is a JSON list of objects with an
`action`, its `params`, and the `key` and `secret` to sign with. Prints a JSON
list of what the SDK made of each answer.
"""

import json
import re
import sys

from alibabacloud_linkcard20210520 import models
from alibabacloud_linkcard20210520.client import Client
from alibabacloud_tea_openapi.exceptions import AlibabaCloudException
from alibabacloud_tea_openapi.models import Config


def send(port: int, action: str, params: dict, key: str, secret: str) -> dict:
    # Only the port is an argument, so that the SDK can reach nothing but loopback.
    config = Config(
        access_key_id=key,
        access_key_secret=secret,
        endpoint=f"127.0.0.1:{port}",
        protocol="http",
        connect_timeout=60_000,
        read_timeout=60_000,
    )
    request = getattr(models, f"{action}Request")().from_map(params)
    method = re.sub(r"(?<!^)(?=[A-Z])", "_", action).lower()
    try:
        return getattr(Client(config), method)(request).body.to_map()
    except AlibabaCloudException as error:
        return {"raised": type(error).__name__, "Code": error.code}


if __name__ == "__main__":
    port, calls = int(sys.argv[1]), json.loads(sys.argv[2])
    json.dump([send(port, **call) for call in calls], sys.stdout)
