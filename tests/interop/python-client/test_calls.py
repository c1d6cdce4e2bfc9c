"""Calls the example's upload, download, stream and webhook with a generated client."""

import hashlib
import io
import json
import os
import sys
import time
from datetime import UTC, datetime

from hosting import AuthenticatedClient, Client, models
from hosting.api.ops import (
    ops_artifacts_download,
    ops_artifacts_upload,
    ops_tasks_result,
)
from hosting.api.payments import payments_received
from hosting.api.projects import projects_create, projects_get
from hosting.api.releases import releases_download, releases_upload
from hosting.api.services import services_launch, services_watch
from hosting.types import File
from standardwebhooks import Webhook

url, token = sys.argv[1:]
client = AuthenticatedClient(url, token)

body = models.ProjectsCreateBody(name="shop", budget=100)
project = projects_create.sync(client=client, body=body, idempotency_key="1")
body = models.ServicesLaunchBody(name="web")
task = services_launch.sync(project.id, client=client, body=body, idempotency_key="2")
while isinstance(
    ended := ops_tasks_result.sync(task.id, client=client), models.OpsProblem
):
    assert ended.code == "in_progress", ended
    time.sleep(0.1)
service = ended.output["id"]

content = os.urandom(300_000)
bundle = File(io.BytesIO(content), "site.tar", "application/x-tar")
body = models.ReleasesUploadBody(bundle=bundle, note="First")
release = releases_upload.sync(service, client=client, body=body)
assert (release.sha256, release.note) == (hashlib.sha256(content).hexdigest(), "First")
assert releases_download.sync(service, client=client).payload.read() == content

file = ops_artifacts_upload.sync(
    client=client, body=File(io.BytesIO(content)), label="a"
)
assert ops_artifacts_download.sync(file.id, client=client).payload.read() == content

assert services_watch.sync(service, client=client) == 'data: {"status":"active"}\n\n'


def pay(secret):
    body, now = models.PaymentsReceivedBody(project.id, 7), datetime.now(UTC)
    sent = json.dumps(body.to_dict(), separators=(",", ":"))
    headers = {
        "webhook-id": "message-1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign("message-1", now, sent),
    }
    sender = Client(url, headers=headers)
    return payments_received.sync_detailed(client=sender, body=body).status_code


before = projects_get.sync(project.id, client=client).budget
secret = os.environ["HOSTING_WEBHOOK_SECRET"]
assert [pay("whsec_b3RoZXI="), pay(secret), pay(secret)] == [403, 204, 204]
assert projects_get.sync(project.id, client=client).budget == before + 7
print("The Python client uploaded, downloaded, watched and signed.")
