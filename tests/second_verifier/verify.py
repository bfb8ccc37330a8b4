"""A second verifier of Tickmark packs. It follows docs/ and shares no code with the product.

Usage: verify.py PACK.zip WORKSPACE.pub.pem      Needs Python 3.11, rfc8785 and OpenSSL 3.

Prints the recomputed totals as JSON, or exits 1 at the first difference. It tests the docs, and is no
tool for an audit: it takes as stated a record's outcome (but for a run's chain and Ed25519 signature), its identity,
its cassette digest and a receipt's facts. It skips population.csv and controls.json. It cannot read registers,
erasures, rotations, key limits, time-stamps, lone surrogates or numbers that overflow.
"""

import base64
import calendar
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import rfc8785

Json = Any
DER_PREFIX = bytes.fromhex("302a300506032b6570032100")
RECORD_KINDS = ("run", "receipt", "failed")
KINDS = (*RECORD_KINDS, "workspace", "key", "settings", "gap", "recheck", "refuted", "activity", "pack", "issued")
VERDICTS = ("valid", "unverified", "invalid")
LEADERS = ("counted", "contested")


@dataclass
class Record:
    header: Json
    entry: Json
    facts: Json
    run: Json  # None for a receipt
    outcome: Json
    chain: list[str] | None = None
    verdict: str = ""
    standing: str = ""
    asserted: bool = False


def require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"INVALID: {what}")


def sha(text: str | bytes) -> str:
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()


def canonical(value: Json) -> str:
    return rfc8785.dumps(json.loads(json.dumps(value), parse_int=float)).decode()


def pem_key(pem: str) -> str:
    return base64.b64decode(re.sub("-----.*?-----", "", pem)).removeprefix(DER_PREFIX).hex()


def is_signed(key: str, message: bytes, signature: bytes) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"key": DER_PREFIX + bytes.fromhex(key), "message": message, "sig": signature}.items():
            Path(folder, name).write_bytes(content)
        command = "openssl pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in message -sigfile sig"
        return subprocess.run(command.split(), cwd=folder, capture_output=True, check=False).returncode == 0


def root(leaves: list[str]) -> str:
    if len(leaves) == 1:
        return leaves[0]
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha("node:" + root(leaves[:split]) + root(leaves[split:]))


def stamp(instant: datetime, fraction: str = "") -> str:
    return f"{instant.astimezone(UTC).isoformat()[:19]}.{fraction:0<9.9}Z"


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def period_of(name: str, zone: ZoneInfo, fiscal_start: int | None) -> Json:
    if ".." in name:
        first, last = map(date.fromisoformat, name.split(".."))
    else:
        year, _, part = name.removeprefix("FY").partition("-")
        skip, length = (3 * int(part[1]) - 3, 3) if "Q" in part else (int(part) - 1, 1) if part else (0, 12)
        early = (13 - fiscal_start) % 12 if fiscal_start and name.startswith("FY") else 0
        first = add_months(date(int(year), 1, 1), skip - early)
        last = add_months(first, length) - timedelta(1)
    start, end = (stamp(datetime.combine(day, time(), zone)) for day in (first, last + timedelta(1)))
    return {"name": name, "first_day": str(first), "last_day": str(last), "start": start, "end": end}


def read_files(path: str, key: str) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        require(len(files) == len(archive.namelist()), "a name is repeated")
    sums, signature = files.pop("SHA256SUMS"), files.pop("SHA256SUMS.sig")
    require(pem_key(files["signer.pem"].decode()) == key and is_signed(key, sums, signature), "the signature")
    actual = [f"{sha(content)}  {name}" for name, content in files.items()]
    require(sorted(sums.decode().splitlines()) == sorted(actual), "the files are not those of SHA256SUMS")
    return files


def read_ledger(files: dict[str, bytes]) -> tuple[list[Json], dict[int, Json], list[bytes]]:
    """Takes the shards out of `files`. Returns the headers, the disclosed values by position, and the texts."""
    headers: list[Json] = []
    values, texts = {}, []
    for name in sorted(name for name in files if name.startswith("ledger/headers-")):
        first, lines = len(headers), files.pop(name).splitlines()
        headers += map(json.loads, lines)
        require([canonical(header).encode() for header in headers[first:]] == lines, f"{name} is not canonical")
        span = f"{first:09}-{len(headers) - 1:09}.jsonl"
        require(name == f"ledger/headers-{span}", f"the range of {name}")
        texts += files.pop(f"records/{span}", b"").splitlines()
        for line in map(json.loads, files.pop(f"ledger/facts-{span}", b"").splitlines()):
            header, [(tag, value)] = headers[line["seq"]], line["facts"]["entry"].items()
            require(sha("facts:" + canonical(line["facts"])) == header["facts"], f"the facts of {line['seq']}")
            kind = tag
            if tag == "record":
                kind = "run" if "runback" in value["facts"]["format"] else "receipt"
                kind = "failed" if "failed" in value["outcome"] else kind
            elif tag == "recheck" and "failed" in value:
                kind = "refuted"
            require(kind == header["kind"], f"the kind of {line['seq']}")
            values[line["seq"]] = value
    return headers, values, texts


def check_chain(headers: list[Json], checkpoints: list[Json], workspace: Json) -> None:
    leaves, chain, clock = [], [""], ""
    for seq, header in enumerate(headers):
        kind, about, now = header["kind"], header["about"], header["recorded_at"]
        require((header["v"], header["seq"], kind == "workspace") == (1, seq, seq == 0), f"header {seq}")
        require(max(clock, header["at"]) <= now, f"the times of {seq}")
        require(kind in RECORD_KINDS or (header["at"], header["agent"]) == (now, None), f"{seq} is no record")
        needs_about = kind in ("recheck", "refuted", "issued")
        require(kind in (*RECORD_KINDS, "pack") or needs_about == (about is not None), f"the about of {seq}")
        require(about is None or 0 <= about < seq, f"{seq} is about a later entry")
        clock = now
        leaves.append(sha("leaf:" + canonical(header)))
        chain.append(sha(chain[-1] + leaves[-1]))
    sizes = [checkpoint["size"] for checkpoint in checkpoints]
    require(sizes == sorted(set(sizes)) and sizes[-1] == len(headers), "the list of checkpoints")
    for size, checkpoint in zip(sizes, checkpoints):
        state = {"workspace": workspace["id"], "size": size, "head": chain[size], "root": root(leaves[:size])}
        message, signature = ":".join(["ledger", *map(str, state.values())]), checkpoint["signature"]
        require(checkpoint == state | {"signature": signature}, f"the head or root at size {size}")
        require(is_signed(workspace["key"], message.encode(), bytes.fromhex(signature)), f"checkpoint {size}")


def get(value: Json, *path: str) -> Json:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def truthy(value: Json) -> bool:
    return value not in (None, False, 0, "")


def label(value: Json) -> str | None:
    if not isinstance(value, str) or not value:
        return None
    return value if len(value) <= 256 else f"{value[:256]}…{sha(value)[:32]}"


def time_of(value: Json) -> str | None:
    found = re.fullmatch(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:?\d\d)?", str(value).upper())
    return stamp(datetime.fromisoformat(found[1] + (found[3] or "Z")), found[2] or "") if found else None


def check_run(record: Record, text: Json) -> None:
    where, chain = f"record {record.header['seq']}", [""]
    events = text["events"] if isinstance(text.get("events"), list) else []
    for event in events:
        chain.append(sha(chain[-1] + canonical({name: event[name] for name in event if name != "_hash"})))
    record.chain, digest = chain[1:], chain[-1] or sha("")
    runs, calls, tools = ([e for e in events if e.get("type") == kind] for kind in ("run", "llm", "tool"))
    start: Json = next((e for e in runs if e.get("phase") == "start"), {})
    end: Json = next((e for e in runs if e.get("phase") == "end"), {})
    times, status = [time_of(e.get("ts_start")) for e in events], label(end.get("status"))
    blocks = Counter(label(get(e, "policy_block", "rule")) or "" for e in tools if truthy(e.get("policy_block")))
    ran = [e for e in tools if not truthy(e.get("policy_block"))]
    drawn = {
        "id": label(next((e["run_id"] for e in events if truthy(e.get("run_id"))), None)),
        "agent": label(end.get("name") if start.get("name") is None else start["name"]),
        "status": status,
        "errored": truthy(end.get("error")) or status not in (None, "success", "running"),
        "started_at": time_of(start.get("ts_start")) or min(filter(None, times), default=None),
        "links": len(events),
        "content_digest": digest,
        "has_start": bool(start),
        "has_end": bool(end),
        "actor": label(get(start, "actor", "type")) if truthy(get(start, "actor", "id")) else None,
        "steps": len(calls),
        "tool_errors": sum(truthy(e.get("error")) for e in ran),
        "blocks": [{"rule": rule, "count": count} for rule, count in sorted(blocks.items())],
        "gaps": {
            "model_id": sum(label(get(e, "model", "model_id")) is None for e in calls),
            "tool_outcome": sum(not truthy(e.get("error")) and "output" not in e for e in ran),
            "time": times.count(None),
        },
    }
    for name, value in drawn.items():
        require((record.facts | record.run)[name] == value, f"{where}: the fact {name}")
    broken = next((index for index, event in enumerate(events) if event.get("_hash") != chain[index + 1]), None)
    if "failed" not in record.outcome:
        require(broken is None and text["manifest"]["content_digest"] == digest, f"{where}: the chain")
    elif record.outcome["failed"]["check"] == "chain":
        require(record.outcome["failed"]["place"] == broken, f"{where}: the place of the break")
    if key := record.outcome.get("signed-by"):
        message, signature = f"{digest}:{record.run['cassette_digest']}", text["manifest"]["signature"]["value"]
        require(is_signed(key, message.encode(), bytes.fromhex(signature)), f"{where}: the signature")


def verdict_of(outcome: Json, keys: list[Json], own: str) -> str:
    [(kind, value)] = outcome.items()
    known = [key.get("key") or get(key, "signer", "key") for key in keys]
    is_trusted = (
        (kind == "signed-by" and (value == own or {"key": value} in keys))
        or (kind == "confirmed-by" and all(key in known for key in value))
        or (kind == "secret" and {"secret": value} in keys)
    )
    return "invalid" if kind == "failed" else "valid" if is_trusted else "unverified"


def subject_of(record: Record) -> str | None:
    facts = record.facts
    if record.entry["identity"] == sha("text:" + record.entry["text"]):
        return None
    if facts["id"] is None:
        return str(facts["content_digest"])
    return sha("run:" + facts["id"] if record.run else "receipt:" + sha(facts["agent"] or "") + facts["id"])


def set_standings(records: dict[int, Record], headers: list[Json], live_outside: set[int], own: str) -> None:
    groups: dict[str, dict[int, list[Record]]] = {}
    line_of: dict[int, int] = {}
    for seq, record in records.items():
        about, link, now = record.header["about"], record.entry["link"], record.header["recorded_at"]
        at, line_of[seq], record.standing = min(record.facts["started_at"] or now, now), seq, "unusable"
        require((about is None) == (link is None), f"record {seq}: the link")
        if link in ("extends", "within"):
            require(about in records and subject_of(record) == subject_of(records[about]), f"{seq}: the subject")
            at, line_of[seq] = records[about].header["at"], line_of[about]
        require(record.header["at"] == at, f"record {seq}: the header's time")
        if subject := subject_of(record):
            groups.setdefault(subject, {}).setdefault(line_of[seq], []).append(record)

    def rank(record: Record) -> tuple[int, bool]:
        return VERDICTS.index(record.verdict), record.outcome == {"signed-by": own}

    for lines in groups.values():
        survivors = []
        related = {seq for line in lines.values() for r in line for seq in (r.header["seq"], r.header["about"])} - {None}
        for seq, header in enumerate(headers):
            if header["kind"] in RECORD_KINDS and seq not in records and header["about"] in related:
                related.add(seq)
        for versions in lines.values():
            versions.sort(key=lambda r: (-r.facts["links"], rank(r), r.header["seq"]))
            best, chain = (VERDICTS.index("invalid"), False), versions[0].chain
            for record in versions:
                links, digest = record.facts["links"], record.facts["content_digest"]
                require(not chain or chain[links - 1] == digest, f"record {record.header['seq']} is not in its line")
                record.standing = "unusable" if record.verdict == "invalid" else "copy"
                if rank(record) < best:
                    best, record.standing = rank(record), "conflict"
                    survivors.append(record)
        if survivors:
            leader = min(survivors, key=lambda r: (rank(r), r.header["seq"]))
            leader.standing = "contested" if related & live_outside or len(survivors) > 1 else "counted"


def agent_totals(records: list[Record], is_withheld: bool) -> Json:
    leaders = [r for r in records if r.standing in LEADERS]
    verdicts = {verdict: sum(r.verdict == verdict for r in records) for verdict in VERDICTS}
    return {
        "records": {"total": len(records), **verdicts, "withheld": len(records) * is_withheld},
        "runs": sum(r.run is not None for r in leaders),
        "receipts": sum(r.run is None for r in leaders),
        "errored": sum(r.facts["errored"] for r in leaders),
        "policy_blocks": sum(block["count"] for r in leaders if r.run for block in r.run["blocks"]),
    }


def models(records: list[Record]) -> Json:
    return Counter(model["id"] for r in records if r.run and r.standing in LEADERS for model in r.run["models"])


def totals_of(records: list[Record], is_withheld: bool, own: str, zone: ZoneInfo) -> Json:
    standings, runs = Counter(r.standing for r in records), [r.run for r in records if r.run and r.standing in LEADERS]
    agents: dict[str, list[Record]] = {}
    for record in records:
        agents.setdefault(record.facts["agent"] or "", []).append(record)
    return agent_totals(records, is_withheld) | {
        "copies": standings["copy"],
        "conflicts": standings["conflict"],
        "unusable": standings["unusable"],
        "asserted": sum(r.asserted for r in records),
        "signed_by_workspace": sum(r.outcome == {"signed-by": own} for r in records),
        "undated": sum(r.facts["started_at"] is None for r in records),
        "future_dated": sum((r.facts["started_at"] or "") > r.header["at"] for r in records),
        "unfinished": sum(not run["has_end"] for run in runs),
        "tool_errors": sum(run["tool_errors"] for run in runs),
        "agents": {name: agent_totals(its, is_withheld) | {"models": models(its)} for name, its in agents.items()},
        "days": Counter(str(datetime.fromisoformat(r.header["at"]).astimezone(zone).date()) for r in records),
    }


def verify(path: str, key: str) -> Json:
    files = read_files(path, key)
    manifest = json.loads(files.pop("manifest.json"))
    headers, values, texts = read_ledger(files)
    workspace, terms, closing = values[0], values[len(headers) - 1], headers[-1]
    require(workspace["key"] == key and closing["kind"] == "pack", "the first or last entry")
    check_chain(headers, manifest["checkpoints"], workspace)
    zone, period = ZoneInfo(workspace["calendar"]["zone"]), terms["period"]
    require(period == period_of(period["name"], zone, workspace["calendar"]["fiscal_year_start"]), "the period")

    def agent_hash(name: str | None) -> str | None:
        return None if name is None else sha(f"agent:{workspace['id']}:{name}")

    records: dict[int, Record] = {}
    keys, lost, failed_outside = [], 0, {}
    for seq, header in enumerate(headers):
        kind, about, value = header["kind"], header["about"], values.get(seq)
        require(kind in KINDS, f"entry {seq} is of a kind that this verifier does not read")
        is_covered = not terms["agents"] or header["agent"] in map(agent_hash, terms["agents"])
        in_period = period["start"] <= header["at"] < period["end"]
        in_scope, is_recheck = kind in RECORD_KINDS and in_period and is_covered, kind in ("recheck", "refuted")
        is_due = in_scope or (is_recheck and about in records) or kind in ("workspace", "key", "settings", "gap")
        is_due |= kind == "activity" and in_period
        require((is_due or header is closing) == (seq in values), f"the disclosure of entry {seq}")
        if in_scope:
            facts = values[seq]["facts"]
            records[seq] = Record(header, value, facts, facts["format"].get("runback"), values[seq]["outcome"])
            require(header["agent"] == agent_hash(facts["agent"]), f"record {seq}: the header's agent")
        elif is_recheck and about in records:
            records[about].outcome = value
        elif is_recheck or kind in RECORD_KINDS:
            failed_outside[about if is_recheck else seq] = kind in ("failed", "refuted")
        elif kind == "key":
            keys.append(value)
        elif kind == "gap":
            lost += max(0, values[seq]["size"] - seq)

    scope, is_withheld = list(records.values()), terms["content"] == "withheld"
    require([sha(text) for text in texts] == [r.entry["text"] for r in scope if not is_withheld], "the records' texts")
    for record, text in zip(scope, texts):
        if record.run:
            check_run(record, json.loads(text))
    for record in scope:
        record.verdict = verdict_of(record.outcome, keys, key)
        is_refuted_hmac = bool(record.run and "failed" in record.outcome and subject_of(record))
        record.asserted = is_withheld or "secret" in record.outcome or is_refuted_hmac
    set_standings(records, headers, {seq for seq, failed in failed_outside.items() if not failed}, key)

    totals = totals_of(scope, is_withheld, key, zone)
    totals |= {
        "records_outside": len(failed_outside),
        "failed_outside": sum(failed_outside.values()),
        "entries_lost": lost,
        "late_arrivals": sum(r.header["recorded_at"] >= period["end"] for r in scope),
        "straddling": sum((r.facts["ended_at"] or "") >= period["end"] for r in scope if r.standing in LEADERS),
        "erased": 0,
        "rows": dict.fromkeys(("entries", "corrections", "withdrawn", "after_period"), 0),
    }
    as_at, signers = closing["recorded_at"], [{"key": key, "entry": 0, "since": headers[0]["recorded_at"]}]
    later = [headers[seq]["kind"] for seq in values if closing["about"] is not None and seq > closing["about"]]
    derived = {"format": 1, "signer": key, "workspace": workspace, "as_at": as_at, "interim": as_at < period["end"]}
    derived |= {"signers": signers, "stamps": {}, "changes": Counter(k for k in later if k not in ("activity", "pack"))}
    require(manifest == terms | derived | {"totals": totals, "checkpoints": manifest["checkpoints"]}, "manifest.json")
    for reference in terms["frameworks"]:
        source = files.pop(f"frameworks/{reference['id']}.toml")
        framework = tomllib.loads(source.decode())
        require(reference == {"id": framework["id"], "sha256": sha(source)}, f"the framework {reference['id']}")
    parts = {f"population-{part + 1}.csv" for part in range(1, (len(scope) + 999_999) // 1_000_000)}
    others = {"README.txt", "report.pdf", "index.html", "workbook.xlsx", "signer.pem", "population.csv"}
    others |= {"controls.json", "oscal/assessment-results.json", "oscal/assessment-plan.json"}
    require(files.keys() == others | parts, "the names are not those of the format")
    return {"totals": totals}


if __name__ == "__main__":
    pack, pinned = sys.argv[1:]
    print(json.dumps(verify(pack, pem_key(Path(pinned).read_text())), indent=2))
