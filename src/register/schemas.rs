//! Every register's columns. Names and choices' ids are part of the ledger format; labels and help are not.

use super::{
    Audience::{Anyone, ItsAgent, WholeWorkspace},
    Field,
    FieldKind::{self, Date, Line, List, Number, OneOf, Paragraph, Past, Sha256, SomeOf},
    Life::{Event, Standing},
    Need::{Decision, Derived, Required},
    Schema,
};

/// In the order of [`super::Register::ALL`].
pub static ALL: [Schema; 15] = [
    SYSTEM, MODEL, INCIDENT, SUSPENSION, REQUEST, OPERATION, PROVIDER, AGREEMENT, CONTROL, FINDING, REVIEW, DOCUMENT,
    RESPONSE, HOLIDAY, HOLD,
];

const fn field(name: &'static str, label: &'static str, kind: FieldKind) -> Field {
    Field::new(name, label, kind)
}

const YES_NO: FieldKind = FieldKind::YES_NO;
const ID: Field = field("id", "Id", Line).need(Required).also(&["reference", "ref", "number"]);
const NAME: Field = field("name", "Name", Line).need(Required);
const AGENT: Field = field("agent", "Agent", Line).help("Its name, exactly as its records give it.").also(&[
    "agent name",
    "agent names",
    "agents",
]);
const OWNER: Field = field("owner", "Owner", Line);
const EFFECTIVE: Field = field("effective_from", "In effect from", Date)
    .help("For a change, the day it took effect. To fix a mistake, leave this as it is. Blank means from the start.");
const ALWAYS: super::Life = Standing { from: "", to: "" };

const SYSTEM: Schema = Schema {
    name: "system",
    title: "AI systems",
    noun: "AI system",
    purpose: "Who answers for each agent, how it is classified, and which models it may use.",
    key: &["agent"],
    listed: &["system", "owner", "role", "risk"],
    life: Standing { from: "effective_from", to: "retired_on" },
    audience: ItsAgent,
    fields: &[
        AGENT.need(Required),
        field("system", "System", Line).help("The AI system that the agent is part of.").also(&["system name", "name"]),
        OWNER,
        field("overseer", "Overseer", Line).help("The person who can follow, override and stop it."),
        field("models", "Approved models", List).help("Model ids, as the records give them."),
        field("operations", "Critical operations", List).help("The operations that rely on it, or \"none\"."),
        field("role", "Role", OneOf(&[("provider", "Provider"), ("deployer", "Deployer"), ("both", "Both")]))
            .need(Decision)
            .also(&["provider or deployer"])
            .section("EU AI Act"),
        field(
            "risk",
            "Risk class",
            OneOf(&[
                ("high", "High-risk"),
                ("high-annex-i", "High-risk, Annex I"),
                ("limited", "Limited"),
                ("minimal", "Minimal"),
            ]),
        )
        .need(Decision)
        .help("Until this is decided, the agent is tested as high-risk."),
        field("biometric", "Remote biometric identification", YES_NO)
            .help("Annex III 1(a). Not one-to-one verification."),
        field("two_person_waived", "Two-person check waived by law", YES_NO),
        field("equivalent_regime", "Reports under an equivalent regime", YES_NO)
            .help("Article 73(9) or (10): only breaches of fundamental rights are then reported."),
        field("assessed_on", "Risk assessed on", Past).section("Dates"),
        field("in_service_since", "In service since", Past).help("Only if it ran before its first record here."),
        field("retired_on", "Retired on", Date),
        EFFECTIVE,
    ],
};

const MODEL: Schema = Schema {
    name: "model",
    title: "Model changes",
    noun: "model change",
    purpose: "The review of each model that an agent used without approval.",
    key: &["agent", "model"],
    listed: &["reviewer", "reviewed_at", "incident"],
    life: ALWAYS,
    audience: ItsAgent,
    fields: &[
        AGENT.need(Required),
        field("model", "Model", Line).need(Required),
        field("reviewer", "Reviewer", Line).need(Required),
        field("reviewed_at", "Reviewed", Past).need(Required),
        field("conclusion", "Conclusion", Paragraph).need(Required),
        field("incident", "Incident", Line).help("Its id, if the change was one."),
    ],
};

const fn notice(name: &'static str, label: &'static str, after: &'static str) -> Field {
    field(name, label, Past).after(after)
}

const INCIDENT: Schema = Schema {
    name: "incident",
    title: "Incidents",
    noun: "incident",
    purpose: "Incidents and near misses, who judged them, and the notices that were sent.",
    key: &["id"],
    listed: &["title", "aware_at", "material", "serious"],
    life: Event("aware_at"),
    audience: ItsAgent,
    fields: &[
        ID.also(&["reference", "ref", "incident id"]),
        field("title", "Title", Line).need(Required).also(&["summary"]),
        field("type", "Type", OneOf(&[("incident", "Incident"), ("near-miss", "Near miss")])),
        AGENT,
        field("runs", "Linked runs", List).help("Run or receipt ids."),
        field("occurred_at", "Occurred", Past),
        field("aware_at", "Became aware", Past)
            .need(Required)
            .help("The clocks start here.")
            .also(&["awareness time"])
            .after("occurred_at"),
        OWNER,
        field("action", "Action", Paragraph),
        field("decided_by", "Decided by", Line).help("Who judged whether it is material or serious."),
        field("material", "Material", YES_NO)
            .need(Decision)
            .needs("decided_by")
            .help("Likely to have a material effect on finances or critical operations.")
            .section("APRA CPS 230"),
        notice("apra_notified_at", "APRA notified", "aware_at"),
        notice("cps234_notified_at", "CPS 234 notice sent", "aware_at"),
        field("operation", "Operation disrupted", Line).section("Disruption"),
        field("disrupted_at", "Disruption began", Past).needs("operation"),
        field("restored_at", "Disruption ended", Past).after("disrupted_at").needs("disrupted_at"),
        field("data_loss_hours", "Data lost (hours)", Number),
        field("service_level", "Service level on fallback (%)", Number),
        notice("breach_notified_at", "APRA told of the breach", "disrupted_at"),
        field(
            "breach_notice",
            "That notice gave",
            SomeOf(&[
                ("nature", "Nature"),
                ("action", "Action"),
                ("impact", "Likely impact"),
                ("recovery", "Recovery time"),
            ]),
        ),
        notice("board_reported_on", "Reported to the Board", "disrupted_at"),
        field("remediation_plan", "Remediation plan", Paragraph),
        field("serious", "Serious", YES_NO)
            .need(Decision)
            .needs("decided_by")
            .help("A serious incident under Article 3(49).")
            .section("EU AI Act"),
        field(
            "harm",
            "Kind of harm",
            SomeOf(&[
                ("death", "Death"),
                ("health", "Health"),
                ("infrastructure", "Critical infrastructure"),
                ("rights", "Fundamental rights"),
                ("property", "Property or environment"),
                ("widespread", "Widespread infringement"),
            ]),
        )
        .needs("serious"),
        field("provider_unreachable", "Provider unreachable", YES_NO),
        notice("provider_notified_at", "Provider told", "aware_at"),
        notice("distributor_notified_at", "Importer or distributor told", "aware_at"),
        notice("authority_notified_at", "Authority told", "aware_at"),
        field("within_tolerance", "Within tolerance", YES_NO).need(Derived),
        field("breached_at", "Tolerance breached", Past).need(Derived),
        field("reportable", "Ours to report", YES_NO).need(Derived),
    ],
};

const SUSPENSION: Schema = Schema {
    name: "suspension",
    title: "Declared risks",
    noun: "declared risk",
    purpose: "Each time that a system was suspected of a risk to health, safety or rights, and so had to be suspended.",
    key: &["id"],
    listed: &["agent", "declared_at", "resumed_at"],
    life: Standing { from: "declared_at", to: "resumed_at" },
    audience: ItsAgent,
    fields: &[
        ID,
        AGENT.need(Required),
        field("declared_at", "Declared", Past).need(Required),
        field("declared_by", "Declared by", Line).need(Required),
        field("risk", "Risk", Paragraph),
        notice("provider_notified_at", "Provider or distributor told", "declared_at"),
        notice("authority_notified_at", "Authority told", "declared_at"),
        notice("resumed_at", "Use resumed", "declared_at"),
    ],
};

const REQUEST: Schema = Schema {
    name: "request",
    title: "Authority requests",
    noun: "authority request",
    purpose: "Each reasoned request for logs from a competent authority, and how it was answered.",
    key: &["id"],
    listed: &["authority", "received_at", "answered_at"],
    life: Event("received_at"),
    audience: ItsAgent,
    fields: &[
        ID,
        field("authority", "Authority", Line).need(Required),
        AGENT,
        field("received_at", "Received", Past).need(Required),
        notice("answered_at", "Answered", "received_at").needs("answered_with"),
        field("answered_with", "Answered with", Line)
            .help("The pack's SHA-256, or the address that was granted access."),
    ],
};

const OPERATION: Schema = Schema {
    name: "operation",
    title: "Critical operations",
    noun: "critical operation",
    purpose: "Each critical operation, with its three tolerances.",
    key: &["name"],
    listed: &["owner", "max_disruption_hours", "max_data_loss_hours", "min_service_level"],
    life: Standing { from: "effective_from", to: "retired_on" },
    audience: WholeWorkspace,
    fields: &[
        NAME.also(&["operation", "critical operation"]),
        OWNER,
        field("max_disruption_hours", "Longest disruption (hours)", Number),
        field("max_data_loss_hours", "Most data loss (hours)", Number),
        field("min_service_level", "Minimum service level (%)", Number).help("While running on fallback arrangements."),
        field("in_test_programme", "In the test programme", YES_NO),
        field("retired_on", "Retired on", Date),
        EFFECTIVE,
    ],
};

const PROVIDER: Schema = Schema {
    name: "provider",
    title: "Service providers",
    noun: "service provider",
    purpose: "Who supplies each model and service, and whether they are material.",
    key: &["name"],
    listed: &["service", "models", "material"],
    life: Standing { from: "effective_from", to: "retired_on" },
    audience: WholeWorkspace,
    fields: &[
        NAME.help("For your own models, add a row such as \"In-house\".").also(&["provider", "service provider"]),
        field("service", "Service", Line),
        field("models", "Models", List).help("The model ids that it supplies."),
        field("material", "Material", YES_NO).need(Decision).needs("decided_by"),
        field("decided_by", "Decided by", Line),
        field("retired_on", "Retired on", Date),
        EFFECTIVE,
    ],
};

const AGREEMENT: Schema = Schema {
    name: "agreement",
    title: "Agreements",
    noun: "agreement",
    purpose: "Each agreement with a provider. A material change is a row of its own.",
    key: &["id"],
    listed: &["provider", "signed_on", "material", "offshore"],
    life: Standing { from: "signed_on", to: "ends_on" },
    audience: WholeWorkspace,
    fields: &[
        ID,
        field("provider", "Provider", Line).need(Required),
        field("signed_on", "Signed or changed", Past).need(Required).also(&["signed"]),
        field("ends_on", "Ends", Date).after("signed_on"),
        field("material", "Material", YES_NO).need(Decision),
        field("operations", "Critical operations", List).help("Those that rely on it."),
        field("offshore", "Offshore", YES_NO).help("The service is performed outside Australia, by whoever."),
        field("outsourcing", "Outsources a critical operation", YES_NO),
        field("assessed_on", "Due diligence done", Past).section("Reviews and notices"),
        field("audit_reviewed_on", "Internal audit reviewed", Past),
        field("offshore_notified_on", "APRA told before offshoring", Past),
        notice("apra_notified_on", "APRA notified", "signed_on"),
        field(
            "exemption",
            "Exemption claimed as",
            OneOf(&[
                ("central-bank", "Central bank"),
                ("payment-scheme", "Payment scheme"),
                ("other-listed", "Another listed kind"),
                ("apra-notice", "By APRA's notice"),
                ("unlisted", "None of these"),
            ]),
        )
        .help("AI and cloud vendors are not a listed kind.")
        .section("Exemption"),
        field(
            "terms",
            "Terms",
            OneOf(&[("negotiated", "Negotiated"), ("standard", "Standard"), ("informal", "No formal terms")]),
        ),
        field("exemption_notice", "APRA's notice", Line),
    ],
};

const CONTROL: Schema = Schema {
    name: "control",
    title: "Internal controls",
    noun: "internal control",
    purpose: "Your own controls over operational risk. Their tests go under Reviews.",
    key: &["id"],
    listed: &["title", "owner"],
    life: Standing { from: "effective_from", to: "retired_on" },
    audience: WholeWorkspace,
    fields: &[
        ID,
        field("title", "Title", Line).need(Required),
        OWNER,
        field("retired_on", "Retired on", Date),
        EFFECTIVE,
    ],
};

const FINDING: Schema = Schema {
    name: "finding",
    title: "Findings",
    noun: "finding",
    purpose: "Material weaknesses, until they are fixed at the root.",
    key: &["id"],
    listed: &["title", "owner", "due_on", "closed_on"],
    life: Standing { from: "raised_on", to: "closed_on" },
    audience: WholeWorkspace,
    fields: &[
        ID,
        field("title", "Title", Line).need(Required),
        field("raised_on", "Raised", Past).need(Required),
        OWNER,
        field("due_on", "Due", Date).need(Required).after("raised_on"),
        field("closed_on", "Closed", Past).after("raised_on"),
        field("root_cause", "Root cause", Paragraph),
    ],
};

const REVIEW: Schema = Schema {
    name: "review",
    title: "Reviews and approvals",
    noun: "review",
    purpose: "What people checked, tested or approved, and when.",
    key: &["type", "agent", "subject", "reviewer", "reviewed_at"],
    listed: &["outcome"],
    life: Event("reviewed_at"),
    audience: ItsAgent,
    fields: &[
        field(
            "type",
            "Type",
            OneOf(&[
                ("monitoring", "System monitoring"),
                ("approval", "Approval of a run"),
                ("control-test", "Control test"),
                ("exercise", "Continuity exercise"),
                ("provider", "Provider review"),
            ]),
        )
        .need(Required),
        AGENT.help("For system monitoring and approvals."),
        field("subject", "Subject", Line).help("The run, internal control, agreement or provider."),
        field("reviewer", "Reviewer", Line).need(Required),
        field("reviewed_at", "Reviewed", Past).need(Required).also(&["date"]),
        field("outcome", "Outcome", OneOf(&[("accepted", "Accepted"), ("rejected", "Rejected")])),
        field(
            "covers",
            "Covers",
            SomeOf(&[
                ("service-levels", "Service levels"),
                ("controls", "Controls"),
                ("contract", "Contract compliance"),
            ]),
        )
        .help("For a provider review."),
        notice("reported_on", "Reported to senior management", "reviewed_at"),
        field("notes", "Notes", Paragraph),
    ],
};

const DOCUMENT: Schema = Schema {
    name: "document",
    title: "Documents",
    noun: "document",
    purpose: "Documents and attestations. They are management's assertions: only presence, approver and validity are tested.",
    key: &["id"],
    listed: &["title", "controls", "approver", "valid_to"],
    life: Standing { from: "valid_from", to: "valid_to" },
    audience: WholeWorkspace,
    fields: &[
        ID,
        field("title", "Title", Line).need(Required),
        field(
            "type",
            "Type",
            OneOf(&[
                ("document", "Document"),
                ("attestation", "Attestation"),
                ("nil", "Nil attestation"),
                ("not-applicable", "Does not apply"),
            ]),
        )
        .help("A nil attestation says that there was nothing to report. It is shown, and passes nothing."),
        field("controls", "Controls", List).need(Required).help("Ids, such as cps-bcp."),
        field("subject", "Subject", Line).help("The id of the incident or agreement, if it is about one."),
        field("approver", "Approver", Line).need(Required),
        field("approved_on", "Approved", Past).need(Required),
        field("valid_from", "Valid from", Date).help("Blank means from its approval."),
        field("valid_to", "Valid to", Date).after("valid_from"),
        field("statement", "Statement", Paragraph).help("What is attested. Needed if there is no file."),
        field("file", "File", Line),
        field("sha256", "SHA-256", Sha256).needs("file"),
    ],
};

const RESPONSE: Schema = Schema {
    name: "response",
    title: "Management responses",
    noun: "management response",
    purpose: "What management says about an exception. A response changes no result.",
    key: &["control", "on", "entry"],
    listed: &["response", "owner"],
    life: Event("on"),
    audience: WholeWorkspace,
    fields: &[
        field("control", "Control", Line).need(Required),
        field("on", "Day in the period", Past).need(Required).help("Reports that cover this day carry the response."),
        field("entry", "Entry", Number).help("The exception's ledger entry. Blank for all of the control's."),
        field("response", "Response", Paragraph).need(Required),
        OWNER.need(Required),
    ],
};

const HOLIDAY: Schema = Schema {
    name: "holiday",
    title: "Public holidays",
    noun: "public holiday",
    purpose: "The days, besides weekends, that are not business days.",
    key: &["day"],
    listed: &["name"],
    life: ALWAYS,
    audience: Anyone,
    fields: &[field("day", "Day", Date).need(Required).also(&["date"]), NAME.also(&["holiday"])],
};

const HOLD: Schema = Schema {
    name: "hold",
    title: "Legal holds",
    noun: "legal hold",
    purpose: "Records that must not be erased. A hold covers those that fit every limit that it sets.",
    key: &["id"],
    listed: &["reason", "agent", "released_on"],
    life: ALWAYS,
    audience: WholeWorkspace,
    fields: &[
        ID,
        field("reason", "Reason", Paragraph).need(Required),
        AGENT,
        field("runs", "Runs", List).help("Run or receipt ids."),
        field("from", "From", Date),
        field("to", "To", Date).after("from"),
        field("released_on", "Released", Past),
    ],
};
