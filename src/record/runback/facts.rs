//! Draws a run's facts from its events, never from its unsigned summary.

use std::collections::{BTreeMap, BTreeSet};

use super::{Run, content_digest, end_time, first_run_id, run_event};
use crate::record::{
    Biometric, Block, Facts, Format, Gaps, Model, RunFacts,
    facts::{label, time},
};

impl Run<'_> {
    pub(in crate::record) fn facts(&self) -> Facts {
        let events = self.record.get("events");
        let (start, end) = (run_event(events, "start"), run_event(events, "end"));
        let (id, status) = (label(first_run_id(events)), label(end.get("status")));
        let actor = start.get("actor");
        let mut run = RunFacts {
            claimed_id: label(self.record.get("manifest").get("run_id")).filter(|_| id.is_none()),
            cassette_digest: self.cassette,
            has_start: start.exists(),
            has_end: end.exists(),
            actor: label(actor.get("type")).filter(|_| actor.get("id").is_truthy()),
            steps: 0,
            tokens: 0,
            models: Vec::new(),
            tool_calls: 0,
            tool_errors: 0,
            blocks: Vec::new(),
            gaps: Gaps::default(),
            biometric: None,
        };

        let (mut models, mut blocks) = (BTreeSet::new(), BTreeMap::new());
        for event in events.elements() {
            run.gaps.time += u64::from(time(event.get("ts_start")).is_none());
            Biometric::note(&mut run.biometric, event);
            let kind = event.get("type");
            if kind.is("llm") {
                let tokens = event.get("usage").get("total_tokens").number().unwrap_or(0.0);
                run.steps += 1;
                run.tokens = run.tokens.saturating_add(tokens as u64).min(LARGEST_EXACT_INTEGER);
                let model = event.get("model");
                match label(model.get("model_id")) {
                    Some(id) => drop(models.insert(Model { id, provider: label(model.get("provider")) })),
                    None => run.gaps.model_id += 1,
                }
            } else if kind.is("tool") {
                let (block, has_error) = (event.get("policy_block"), event.get("error").is_truthy());
                run.tool_calls += 1;
                if block.is_truthy() {
                    *blocks.entry(label(block.get("rule")).unwrap_or_default()).or_default() += 1;
                } else if has_error {
                    run.tool_errors += 1;
                } else if !event.get("output").exists() {
                    run.gaps.tool_outcome += 1;
                }
            }
        }
        run.models = models.into_iter().collect();
        run.blocks = blocks.into_iter().map(|(rule, count)| Block { rule, count }).collect();

        Facts {
            id,
            agent: label(start.get("name").or(end.get("name"))),
            // The Python SDK passes on any status text, so whatever is not a success is a failure.
            errored: end.get("error").is_truthy() || !matches!(status.as_deref(), None | Some("success" | "running")),
            status,
            started_at: time(start.get("ts_start"))
                .or_else(|| events.elements().filter_map(|event| time(event.get("ts_start"))).min()),
            ended_at: time(end_time(end)),
            links: self.chain.len() as u64,
            content_digest: content_digest(&self.chain),
            format: Format::Runback(run),
        }
    }
}

/// Canonical JSON rounds any larger one.
const LARGEST_EXACT_INTEGER: u64 = (1 << 53) - 1;
