//! Each rule in words. They are made from the rule's own parameters, so they cannot drift from what is tested.

use super::{
    Control, Rule,
    deadline::{Deadline, Limit},
    filter::{Condition, Filter, Selection},
    rule::{ModelList, RunField, Signal},
};
use crate::{register::Register, text::counted};

impl Control {
    /// Its population, and what passes.
    pub fn description(&self) -> String {
        let interval = match self.within_hours.unwrap_or_default() {
            hours if hours > 120 && hours % 24 == 0 => counted((hours / 24).into(), "day"),
            hours => counted(hours.into(), "hour"),
        };
        // Rules over the same rows name them once.
        let parts: Vec<_> = self.rules.iter().map(|rule| (rule.rows(), rule.test(&interval))).collect();
        let sentence = |parts: &[(Option<String>, String)]| {
            let tests = Vec::from_iter(parts.iter().map(|(_, test)| test.as_str())).join("; ");
            parts[0].0.as_ref().map_or_else(|| format!("{tests}."), |rows| format!("For each {rows}: {tests}."))
        };
        let groups = parts.chunk_by(|(rows, _), (next, _)| rows.is_some() && rows == next);
        Vec::from_iter(groups.map(sentence)).join(" ")
    }

    /// Which agents it binds, if not all.
    pub fn bound_systems(&self) -> Option<String> {
        (!self.binds.0.is_empty()).then(|| format!("AI systems where {}.", conditions(&self.binds, Register::System)))
    }
}

impl Rule {
    /// The rows that it tests one by one, if any.
    fn rows(&self) -> Option<String> {
        let is_about_each = !matches!(self, Self::Reviewed { any_within_months: Some(_), .. });
        let Selection { register, filter } = self.selection().filter(|_| is_about_each)?;
        let noun = register.schema().noun;
        Some(if filter.0.is_empty() { noun.into() } else { format!("{noun} where {}", conditions(filter, *register)) })
    }

    /// What passes, with no full stop. It is a clause if there are [`Self::rows`] for it to follow.
    fn test(&self, interval: &str) -> String {
        match self {
            Self::SealedRecords {} => format!(
                "Every run and receipt passes its checks under a trusted key, names its agent, and has no rival under its id. \
                 A run has a start and an end; one that has not ended is open for {interval}"
            ),
            Self::RunFields { require } => {
                let grace = format!(". A run that has not ended is open for {interval}");
                let fields = listed(require.iter().map(|field| field.description().into()), "and");
                format!("Every run records {fields}{}", if self.is_timed() { &grace } else { "" })
            }
            Self::Retention { months } => format!(
                "Every record is held for {months} calendar months from its arrival, unless it is erased on a recorded legal \
                 ground, and the retention setting was never shorter. A younger ledger shows only that nothing was deleted early so far"
            ),
            Self::Signals { kinds } => format!(
                "Every record with {} is linked to an incident, or dismissed with a reason, within {interval} of reaching the ledger",
                listed(kinds.iter().map(|kind| kind.description().into()), "or")
            ),
            Self::Registered {} => "No agent runs without being registered as an AI system".into(),
            Self::Suspended {} => "No run starts between a declared risk and its resumption".into(),
            Self::Agents { require } => {
                format!(
                    "Every agent that ran is registered as an AI system, where {}",
                    conditions(require, Register::System)
                )
            }
            Self::NewAgents {} => "Every agent that first ran in the period had its risk assessed by that day".into(),
            Self::Models { listed_by: ModelList::System } => {
                "Every model that a registered agent used is approved, or its change was reviewed".into()
            }
            Self::Models { listed_by: ModelList::Provider } => {
                "Every model used is supplied by a registered provider, whose materiality has been decided".into()
            }
            Self::Approvals { people } => {
                format!("Every identification that was acted on was first approved by {people} different people")
            }
            Self::Rows { of, require, throughout } => {
                conditions(require, of.register) + if *throughout { " throughout" } else { "" }
            }
            Self::Linked { of, field, to } => {
                format!("whatever {} names is a registered {}", label(of.register, field), to.schema().noun)
            }
            Self::Deadline(deadline) => deadline.test(interval),
            Self::Reviewed { by, any_within_months: None, .. } => {
                format!("a review at least every {interval}, where {}", conditions(by, Register::Review))
            }
            Self::Reviewed { by, any_within_months: Some(months), .. } => {
                let kind = conditions(by, Register::Review);
                format!("There is a review in the {months} months to the period's end, where {kind}")
            }
            Self::Document { what, of: Some(_), .. } => format!("{what} is supplied"),
            Self::Document { what, max_age_months: Some(months), .. } => {
                format!("It needs {what}, approved in the {months} months to the period's end")
            }
            Self::Document { what, .. } => format!("It needs {what}, approved and valid for the whole period"),
        }
    }
}

impl Deadline {
    fn test(&self, interval: &str) -> String {
        let (register, from) = (self.of.register, label(self.of.register, &self.from));
        let limit = match &self.limit {
            Limit::Hours(hours) => format!("within {hours} hours of {from}"),
            Limit::Interval => format!("within {interval} of {from}"),
            Limit::Days(days) => format!("by the end of day {days} after {from}"),
            Limit::BusinessDays(days) => format!("by the end of business day {days} after {from}"),
            Limit::Before => format!("before {from}"),
            Limit::Field(field) => format!("by {}", label(register, field)),
        };
        format!("{} is {limit}", listed(self.done.iter().map(|field| label(register, field)), "or"))
    }
}

fn conditions(filter: &Filter, register: Register) -> String {
    let clause = |(name, condition): (&String, &Condition)| {
        let shown =
            |value: &String| format!("“{}”", register.field(name).map_or(&**value, |field| field.label_of(value)));
        let values = |conjunction| listed(condition.values().iter().map(shown), conjunction);
        let test = match condition {
            Condition::Is(value) if value.is_empty() => "is blank".into(),
            Condition::Is(value) if value == "*" => "is given".into(),
            Condition::Is(_) | Condition::AnyOf(_) => format!("is {}", values("or")),
            Condition::AllOf { .. } => format!("has {}", values("and")),
            Condition::NoneOf { .. } => format!("is not {}", values("or")),
            Condition::Besides { .. } => format!("is given, and is not {}", values("or")),
        };
        format!("{} {test}", label(register, name))
    };
    listed(filter.0.iter().map(clause), "and")
}

fn label(register: Register, name: &str) -> String {
    format!("“{}”", register.field(name).map_or(name, |field| field.label))
}

fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} {conjunction} {last}", first.join(", ")),
        items => items.concat(),
    }
}

impl RunField {
    fn description(self) -> &'static str {
        match self {
            Self::Agent => "its agent",
            Self::StartTime => "when it started",
            Self::EndTime => "when it ended, no earlier",
            Self::Status => "how it ended",
            Self::ToolOutcomes => "the outcome of each tool call",
            Self::ModelIds => "the model behind each model call",
            Self::Actor => "who or what started it",
            Self::EventTimes => "the time of each event",
            Self::ReferenceDatabase => "the reference database that it consulted",
            Self::MatchInputs => "the input behind each match that it has, and not just a hash",
            Self::Verifiers => "who checked each result that was checked",
        }
    }
}

impl Signal {
    fn description(self) -> &'static str {
        match self {
            Self::FailedRun => "a failure",
            Self::PolicyBlock => "a policy block",
            Self::ToolError => "a tool error",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(rules: &str) -> String {
        let text = format!("id = 'c'\ntitle = 'T'\nrequirement = 'R'\ncite = {{}}\nrule = [{rules}]");
        toml::from_str::<Control>(&text).unwrap().description()
    }

    #[test]
    fn values_and_registers_keep_their_own_spelling() {
        let rows = "{ rows = { of.register = 'system', require = { risk = 'high-annex-i', models = 'GPT-X' } } }";
        assert_eq!(
            described(rows),
            "For each AI system: “Approved models” is “GPT-X” and “Risk class” is “High-risk, Annex I”."
        );
        let linked = "{ linked = { of.register = 'incident', field = 'agent', to = 'system' } }";
        assert_eq!(described(linked), "For each incident: whatever “Agent” names is a registered AI system.");
    }

    #[test]
    fn only_rules_over_the_same_rows_share_a_sentence() {
        let rule = |title, field| {
            format!(
                "{{ rows = {{ of = {{ register = 'finding', where.title = '{title}' }}, require.{field} = '*' }} }}"
            )
        };
        assert_eq!(
            described(&[rule("a: b", "owner"), rule("a: b", "due_on"), rule("a: c", "owner")].join(",")),
            "For each finding where “Title” is “a: b”: “Owner” is given; “Due” is given. \
             For each finding where “Title” is “a: c”: “Owner” is given."
        );
    }
}
