"""Prints runback-verify's result for a record, with one public key pinned."""

import json
import sys
from pathlib import Path

from runback_verify import verify_json

record, key = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
print(json.dumps(verify_json(record, expected_public_key=key)))
