"""Records runs with Runback's SDK, set up only by its two variables, and prints their ids by name."""

import json

from runback import Actor, Collector

ids = {}


def start(name, **options):
    run = Collector(name, input="Assess claim C-1 for pat@example.com", **options)
    ids[name] = run.run_id
    return run


def call_tools(run, count):
    for number in range(count):
        run.record_tool("balance", f"b{number}", {"account": number}, {"amount": number / 3})


def finish(run, **outcome):
    result = run.finish(**outcome)
    assert result.ok, result.error


run = start("whole", actor=Actor("user", "u-17"), tags={"env": "test"})
run.record_llm(
    {"provider": "example", "model_id": "m1"},
    {"system": None, "messages": [{"role": "user", "content": "café \0 😀"}], "tools": [], "params": {"temperature": 0.0}},
    {"text": "Look it up", "reasoning": None, "finish_reason": "stop", "tool_calls": []},
    usage={"input_tokens": 1, "output_tokens": 2, "total_tokens": 3},
)
run.record_tool(
    "lookup", "c1", {"policy": "P-9", "request_id": "r"}, {"excess": 1e-7, "id": 2**63 + 1},
    key_projection={"drop": ["request_id"]}, policy_evaluated=True,
)
run.record_reasoning("Cover is sufficient.")
finish(run, output={"decision": "accept"})

run = start("long")
call_tools(run, 60)
finish(run)

run = start("failed")
run.record_tool("send_letter", "c1", {}, None, error=TimeoutError("timed out"))
finish(run, status="error", error=RuntimeError("could not finish"))

# Refused sends go back in the buffer, which grows past Runback's own limit of 500 events.
run = start("after-outage", flush_at=599)
key, run.api_key = run.api_key, "tm_wrong"
call_tools(run, 599)
run.api_key = key
call_tools(run, 1)
finish(run)

# The SDK drops an event that it cannot redact, after numbering it.
run = start("gap")
run.record_tool("lookup", "c1", {1: "an integer key"}, None)
call_tools(run, 1)
finish(run)

call_tools(start("crashed"), 30)

run = start("fails-open", decide=True)
decision = run.decide_tool_call("pay", {"amount": 1})
assert (decision.allowed, decision.rule, decision.evaluated) == (True, "fail_open", False), decision
finish(run)

run = start("fails-closed", decide={"fail_mode": "closed"})
decision = run.decide_tool_call("pay", {"amount": 1})
assert (decision.allowed, decision.rule) == (False, "runback_unreachable"), decision
finish(run)

finish(start("surrogate"), output="half \ud83d")

print(json.dumps(ids))
