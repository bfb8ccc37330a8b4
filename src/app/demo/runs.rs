//! Plays one run of a demo agent, as the events that Runback's SDK would send.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::agents::{Agent, PAYMENT_TOOL, Step};

pub struct Run {
    pub events: Vec<Map<String, Value>>,
    pub payment: Option<Payment>,
    id: String,
    clock: DateTime<Utc>,
}

pub struct Payment {
    pub reference: String,
    pub amount: u32,
    pub at: String,
}

impl Run {
    pub fn play(agent: &Agent, start: DateTime<Utc>, random: &mut Rng) -> Self {
        let mut run =
            Self { events: Vec::new(), payment: None, id: format!("run_{:012x}", random.u64(..1 << 48)), clock: start };
        let (reference, amount) = (format!("C-{}", random.u32(100_000..1_000_000)), random.u32(180..10_000));
        let request = format!("{} {reference}.", agent.request);
        let actor = json!({"type": agent.actor.0, "id": agent.actor.1});
        run.emit(
            0,
            json!({"type": "run", "phase": "start", "name": agent.name, "input": request, "status": "running",
            "actor": actor, "metadata": {"reference": reference}}),
        );

        let mut messages = vec![json!({"role": "user", "content": request})];
        let mut error = Value::Null;
        for step in agent.steps {
            let input = json!({"reference": reference, "amount": amount});
            run.call_model(agent, &messages, step.thought, json!([{"tool_name": step.tool, "input": input}]), random);
            error = run.call_tool(step, input, amount, random);
            if !error.is_null() {
                break;
            }
            messages.push(json!({"role": "tool", "content": step.result}));
            if step.tool == PAYMENT_TOOL {
                run.payment = Some(Payment { reference: reference.clone(), amount, at: run.time() });
            }
        }
        if error.is_null() {
            run.call_model(agent, &messages, agent.conclusion, json!([]), random);
        }
        let (status, output) =
            if error.is_null() { ("success", json!(agent.conclusion)) } else { ("error", Value::Null) };
        run.emit(0, json!({"type": "run", "phase": "end", "name": agent.name, "status": status, "output": output, "error": error}));
        run
    }

    fn call_model(&mut self, agent: &Agent, messages: &[Value], text: &str, tool_calls: Value, random: &mut Rng) {
        let (input_tokens, output_tokens) = (random.u32(300..900), random.u32(20..160));
        let event = json!({
            "type": "llm",
            "model": {"provider": agent.model.0, "model_id": agent.model.1},
            "request": {"system": agent.instructions, "messages": messages, "params": {"temperature": 0.2}},
            "response": {"text": text, "tool_calls": tool_calls},
            "usage": {"input_tokens": input_tokens, "output_tokens": output_tokens, "total_tokens": input_tokens + output_tokens},
            "error": null,
        });
        self.emit(random.i64(600..2400), event);
    }

    /// Returns the call's error, or null.
    fn call_tool(&mut self, step: &Step, input: Value, amount: u32, random: &mut Rng) -> Value {
        let mut event = json!({"type": "tool", "tool_name": step.tool, "input": input, "output": null, "error": null});
        match &step.policy {
            Some(policy) if amount > policy.limit => {
                event["error"] = json!({"name": "PolicyBlock", "message": policy.detail});
                event["policy_block"] = json!({"rule": policy.rule, "detail": policy.detail});
            }
            _ if random.u32(..300) == 0 => {
                event["error"] = json!({"name": "TimeoutError", "message": "No answer in 30 s"})
            }
            _ => event["output"] = json!({"result": step.result}),
        }
        if step.policy.is_some() {
            event["policy_evaluated"] = json!({"passed": event.get("policy_block").is_none()});
        }
        let error = event["error"].clone();
        self.emit(random.i64(40..400), event);
        error
    }

    fn emit(&mut self, milliseconds: i64, fields: Value) {
        let (seq, started) = (self.events.len(), self.time());
        self.clock += TimeDelta::milliseconds(milliseconds);
        let common = json!({
            "schema_version": 1, "run_id": self.id, "seq": seq, "span_id": format!("s{seq}"),
            "parent_span_id": (seq > 0).then_some("s0"), "ts_start": started, "ts_end": (seq > 0).then(|| self.time()),
        });
        let members = |value| if let Value::Object(members) = value { members } else { Map::new() };
        self.events.push([common, fields].into_iter().flat_map(members).collect());
    }

    fn time(&self) -> String {
        self.clock.to_rfc3339_opts(SecondsFormat::Millis, true)
    }
}
