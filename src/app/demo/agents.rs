//! The demo's agents, and what each one does.

pub struct Agent {
    pub name: &'static str,
    pub model: (&'static str, &'static str),
    /// The type and id of whatever starts its runs.
    pub actor: (&'static str, &'static str),
    pub instructions: &'static str,
    pub request: &'static str,
    pub steps: &'static [Step],
    pub conclusion: &'static str,
    pub weekday_runs: u32,
    pub weekend_runs: u32,
}

/// A model call that chooses a tool, and that tool's call.
pub struct Step {
    pub thought: &'static str,
    pub tool: &'static str,
    pub result: &'static str,
    pub policy: Option<Policy>,
}

pub struct Policy {
    pub rule: &'static str,
    pub detail: &'static str,
    /// The largest amount that it lets through, in dollars.
    pub limit: u32,
}

pub const PAYMENT_TOOL: &str = "issue_payment";

pub const ALL: [Agent; 4] = [
    Agent {
        name: "claims-triage",
        model: ("example-ai", "example-large-2"),
        actor: ("api_key", "claims-portal"),
        instructions: "You assess home and motor claims. Check cover before you recommend anything.",
        request: "Assess the storm damage claim",
        steps: &[
            Step {
                thought: "I need the policy first.",
                tool: "look_up_policy",
                result: "cover in force",
                policy: None,
            },
            Step {
                thought: "Cover applies. Checking earlier claims.",
                tool: "list_claims",
                result: "none in 3 years",
                policy: None,
            },
        ],
        conclusion: "Covered. Recommend approval, less the excess.",
        weekday_runs: 6,
        weekend_runs: 0,
    },
    Agent {
        name: "claims-payments",
        model: ("example-ai", "example-large-2"),
        actor: ("system", "claims-workflow"),
        instructions: "You pay approved claims to the account on file.",
        request: "Pay the approved claim",
        steps: &[
            Step {
                thought: "Confirming the payee.",
                tool: "confirm_payee",
                result: "name and account match",
                policy: None,
            },
            Step {
                thought: "The payee is confirmed. Paying.",
                tool: PAYMENT_TOOL,
                result: "paid",
                policy: Some(Policy {
                    rule: "payment-limit",
                    detail: "Payments over $9,500 need a person",
                    limit: 9_500,
                }),
            },
        ],
        conclusion: "The claim is paid.",
        weekday_runs: 3,
        weekend_runs: 0,
    },
    Agent {
        name: "customer-enquiries",
        model: ("example-ai", "example-small-3"),
        actor: ("user", "web-chat-visitor"),
        instructions: "You answer questions about cover. You give no financial advice.",
        request: "Tell me the status of my claim",
        steps: &[Step {
            thought: "Looking up the claim.",
            tool: "claim_status",
            result: "with an assessor",
            policy: None,
        }],
        conclusion: "Your claim is with an assessor, who will call within two business days.",
        weekday_runs: 4,
        weekend_runs: 2,
    },
    Agent {
        name: "underwriting-assistant",
        model: ("in-house", "underwriter-2026-03"),
        actor: ("user", "underwriter-07"),
        instructions: "You prepare renewal quotes for an underwriter to review.",
        request: "Prepare a renewal quote for file",
        steps: &[
            Step {
                thought: "Fetching the risk data.",
                tool: "flood_and_fire_rating",
                result: "moderate",
                policy: None,
            },
            Step {
                thought: "Drafting the quote.",
                tool: "draft_quote",
                result: "drafted",
                policy: Some(Policy { rule: "premium-authority", detail: "Above delegated authority", limit: 9_800 }),
            },
        ],
        conclusion: "The quote is ready for review.",
        weekday_runs: 2,
        weekend_runs: 0,
    },
];
