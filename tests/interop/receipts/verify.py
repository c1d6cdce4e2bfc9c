"""Verifies the receipt on standard input offline, with the server's keys, which are the argument."""

import base64
import json
import sys

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

receipt, keys = json.load(sys.stdin), json.loads(sys.argv[1])


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


signature = decode(receipt.pop("signature"))
signed = json.dumps(receipt, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
key = next(key for key in keys["keys"] if key["kid"] == receipt["keyId"])
Ed25519PublicKey.from_public_bytes(decode(key["x"])).verify(signature, signed.encode())
