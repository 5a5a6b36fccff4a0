"""The baseline: a macro in Python that makes the same reads on a thread pool, and checks and expands nothing."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import boto3
from botocore.config import Config

THREADS = 16
s3 = boto3.client("s3", config=Config(max_pool_connections=THREADS, s3={"addressing_style": "path"}))
pool = ThreadPoolExecutor(THREADS)


def handler(event: dict[str, Any], _context: object) -> dict[str, Any]:
    values = event["templateParameterValues"]

    def read(key: str) -> bytes:
        return s3.get_object(Bucket=values["S3BucketName"], Key=values["S3KeyPrefix"] + key)["Body"].read()

    scripts = {script["name"]: script for script in json.loads(read("pcs-lifecycle/manifest.json"))["scripts"]}
    actions = event["fragment"]["Resources"]["Compute"]["Properties"]["NodeLifecycleActions"]
    used = [scripts[action if isinstance(action, str) else next(iter(action))] for action in actions]
    keys = [f"pcs-lifecycle/sha256/{script['sha256']}/{script['key'].rpartition('/')[2]}" for script in used]
    keys += [helper["key"] for script in used for helper in script.get("helpers", [])]
    list(pool.map(lambda key: hashlib.sha256(read(key)).hexdigest(), keys))
    return {"requestId": event["requestId"], "status": "success", "fragment": event["fragment"]}
