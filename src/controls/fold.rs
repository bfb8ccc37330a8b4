//! Applies every control's rules to each record in turn, and then to the registers. The pack builder, the verifier
//! and the portal all run this same fold.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::{
    Context, Control, ControlResult, Documented, Exhibit, Framework, Reason, Rule, Status, Why,
    context::Known,
    documents::Documents,
    filter::Fit,
    record_rules::{Case, Memory},
    result::Tally,
    row_rules::RowFindings,
    rule::Test,
};
use crate::{
    ledger::{SeqRanges, audit::Audited},
    register::{Audience, Register, Row, Version, When},
    text::shortened,
};

pub struct Fold<'a> {
    known: Known<'a>,
    controls: Vec<Running<'a>>,
    /// For each registration that a record has had, by its address: whether each control binds it.
    fits: HashMap<Option<usize>, Vec<Fit>>,
}

struct Running<'a> {
    framework: &'a Framework,
    result: ControlResult,
    /// The positions of its rules that read records and are within the scope, with what each remembers.
    record_rules: Vec<(usize, Memory)>,
    /// A record's agent was one that the duty binds.
    binds_a_record: bool,
    /// And one of those is bound from the usual date.
    binds_an_undeferred_record: bool,
}

impl<'a> Fold<'a> {
    pub fn new(frameworks: &'a [Framework], context: Context<'a>) -> Self {
        let known = Known::new(context);
        let all =
            frameworks.iter().flat_map(|framework| framework.controls.iter().map(move |control| (framework, control)));
        let controls = all.map(|(framework, control)| Running::begin(framework, control, &known)).collect();
        Self { known, controls, fits: HashMap::new() }
    }

    /// Records must come in ledger order. `on_exception` gets each control that this one fails.
    pub fn take(&mut self, record: &Audited<'_>, is_asserted: bool, mut on_exception: impl FnMut(&str)) {
        let known = &self.known;
        // What a failed record says of its agent is only a claim, so it cannot take the record out of a duty.
        let agent = record.entry.facts.agent.as_deref().filter(|_| !record.outcome.is_failure());
        let system = agent.and_then(|agent| known.system(agent, record.header.at));
        let fits = self
            .fits
            .entry(system.map(|row| std::ptr::from_ref(row).addr()))
            .or_insert_with(|| self.controls.iter_mut().map(|running| running.meet(system, known)).collect());
        for (running, &fit) in self.controls.iter_mut().zip(&*fits) {
            if fit == Fit::No || running.record_rules.is_empty() {
                continue;
            }
            let result = &mut running.result;
            let interval = TimeDelta::hours(result.interval_hours.unwrap_or_default().into());
            let (case, mut test, mut is_member) = (Case { record, system, interval, known }, Test::default(), false);
            for (index, memory) in &mut running.record_rules {
                is_member |= case.apply(&result.control.rules[*index], memory, &mut test);
            }
            if is_member {
                let can_pass = result.is_met_under(record.verdict);
                result.tally.add(record.header.seq, &test, can_pass, |reason| record_exhibit(&case, reason));
                result.tally.asserted += u64::from(is_asserted);
                result.tally.unclassified += u64::from(fit == Fit::Undecided && !record.outcome.is_failure());
                if !test.exceptions.is_empty() {
                    on_exception(&result.id);
                }
            }
        }
    }

    pub fn finish(self) -> Vec<ControlResult> {
        self.controls.into_iter().map(|running| running.finish(&self.known, !self.fits.is_empty())).collect()
    }
}

impl<'a> Running<'a> {
    fn begin(framework: &'a Framework, control: &Control, known: &Known<'_>) -> Self {
        let control = control.with_intervals(&known.terms.intervals);
        let citation = framework.citation(&control, &known.terms.period);
        let is_applied = |rule: &Rule| citation.is_some() && rule.is_over_records() && is_within_scope(rule, known);
        let rules = control.rules.iter().enumerate().filter(|(_, rule)| is_applied(rule));
        let record_rules = rules.map(|(index, _)| (index, Memory::default())).collect();
        let result = ControlResult {
            id: control.id.clone(),
            framework: framework.id.clone(),
            title: control.title.clone(),
            citation,
            readiness: false,
            result: Status::NoEvidence,
            why: None,
            interval_hours: control.within_hours,
            tally: Tally::default(),
            document: None,
            documents: SeqRanges::default(),
            responses: SeqRanges::default(),
            clocks: Vec::new(),
            control,
        };
        Self { framework, result, record_rules, binds_a_record: false, binds_an_undeferred_record: false }
    }

    /// Notes that a record has this registration, and returns whether the control binds it.
    fn meet(&mut self, system: Option<&Row>, known: &Known<'_>) -> Fit {
        let fit = known.fit(&self.result.control.binds, system);
        self.binds_a_record |= fit != Fit::No;
        self.binds_an_undeferred_record |= fit != Fit::No && !self.framework.defers(system);
        fit
    }

    fn finish(self, known: &Known<'_>, has_records: bool) -> ControlResult {
        let Self { framework, mut result, .. } = self;
        let control = result.control.clone();
        let systems: Vec<&Row> = known.in_period(Register::System).map(|version| &version.row).collect();
        let bound: Vec<_> = systems.iter().filter(|system| control.binds.fit(system) != Fit::No).collect();
        // With no agent at all, nothing says that a duty for unclassified agents does not apply.
        let is_void = !has_records && systems.is_empty() && known.fit(&control.binds, None) != Fit::No;
        let binds_any = self.binds_a_record || !bound.is_empty() || is_void || control.binds.0.is_empty();
        let is_deferred =
            !is_void && !self.binds_an_undeferred_record && bound.iter().all(|system| framework.defers(Some(system)));
        let chosen = known.settings.last().and_then(|settings| settings.starts.get(&control.id));
        result.readiness =
            known.terms.period.first_day < framework.start_of(&control, chosen.copied(), binds_any && is_deferred);
        if result.citation.is_none() {
            return ControlResult { result: Status::NotApplicable, why: Some(Why::NotInEdition), ..result };
        }

        let (documents, mut rows) = (Documents::of(&control.id, known), RowFindings::default());
        let (within, beyond): (Vec<_>, Vec<_>) = control.rules.iter().partition(|rule| is_within_scope(rule, known));
        within.iter().for_each(|rule| rows.apply(rule, &control, &documents, known));
        for (seq, (version, test)) in &rows.members {
            result.tally.add(*seq, test, true, |_| row_exhibit(version, known));
        }
        result.clocks = rows.clocks;
        documents.all.iter().for_each(|document| result.documents.push(document.seq));
        let responses = known.in_period(Register::Response).filter(|response| response.row.has("control", &control.id));
        responses.for_each(|response| result.responses.push(response.seq));

        let required = within.iter().filter_map(|rule| match rule {
            Rule::Document { of: None, max_age_months, .. } => Some(documents.for_period(*max_age_months)),
            _ => None,
        });
        let required = required.min();
        // A pack for some agents holds no documents, so it cannot say whether a supporting one was supplied.
        let (needs_support, shows_documents) = (control.supporting_document.is_some(), known.terms.agents.is_empty());
        result.document = required.or((needs_support && shows_documents).then(|| documents.for_period(None)));
        let lacks_document = required.is_some_and(|state| state != Documented::Supplied)
            || result.open_items.contains_key(&Reason::NoDocument);

        (result.result, result.why) = match () {
            _ if result.failed > 0 => (Status::Exception, None),
            _ if result.population == 0 && !binds_any => (Status::NotApplicable, Some(Why::BindsNoSystem)),
            _ if result.population == 0 && documents.say_not_applicable() => {
                (Status::NotApplicable, Some(Why::Declared))
            }
            _ if lacks_document => (Status::NeedsDocument, None),
            _ if result.open > 0 => (Status::Open, None),
            _ if !beyond.is_empty() => (Status::NoEvidence, Some(Why::BeyondScope)),
            _ if result.passed == 0 && required.is_none() => (Status::NoEvidence, None),
            _ if needs_support && !shows_documents => (Status::NoEvidence, Some(Why::BeyondScope)),
            _ if result.document.is_some_and(|state| state != Documented::Supplied) => (Status::NeedsDocument, None),
            _ => (Status::Pass, None),
        };
        result.document.take_if(|_| result.result == Status::NotApplicable);
        result
    }
}

fn is_within_scope(rule: &Rule, known: &Known<'_>) -> bool {
    let is_shown = |(register, _): &(Register, u32)| register.schema().audience != Audience::WholeWorkspace;
    known.terms.agents.is_empty() || rule.inputs(0).iter().all(is_shown)
}

fn record_exhibit(&Case { record, system, known, .. }: &Case<'_>, reason: Reason) -> Exhibit {
    let (header, facts) = (record.header, &record.entry.facts);
    let models = facts.run().into_iter().flat_map(|run| &run.models).map(|model| model.id.as_str());
    let listed = |items: Vec<&str>| Some(shortened(&items.join(", "), 160));
    let detail = match reason {
        Reason::FailedChecks | Reason::Unconfirmed => Some(record.outcome.explain(&header.trust_under(known.trust))),
        Reason::PolicyBlock => {
            listed(facts.run().into_iter().flat_map(|run| &run.blocks).map(|block| &*block.rule).collect())
        }
        Reason::UnapprovedModel => {
            listed(models.filter(|model| system.is_none_or(|system| !system.has("models", model))).collect())
        }
        Reason::NoProvider | Reason::ProviderUndecided => listed(models.collect()),
        _ => None,
    };
    let (id, agent) = (facts.display_id().map(String::from), facts.agent.clone());
    Exhibit { seq: header.seq, id, agent, at: Some(When::At(header.at)), detail }
}

fn row_exhibit(Version { seq, row, .. }: &Version, known: &Known<'_>) -> Exhibit {
    let detail = row.text("title").or(row.text("provider")).map(|text| shortened(text, 160));
    Exhibit {
        seq: *seq,
        id: Some(row.title(known.calendar())),
        agent: row.agent().map(String::from),
        at: row.dated(),
        detail,
    }
}
