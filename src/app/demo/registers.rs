//! What the demo's people record. All is in order but for one late notice and one missing document.

use anyhow::Result;
use chrono::{Days, NaiveDate, TimeDelta};

use crate::{
    app::{Ruling, Workspace},
    controls::{Framework, Rule},
    ledger::Entry,
    register::Register,
    sheet::csv_cell,
    text::capitalised,
};

/// Before the first run. `start` is the story's first day.
pub fn set_up(workspace: &Workspace, start: NaiveDate) -> Result<()> {
    let [assessed, signed, notified, audited] = [40, 60, 52, 75].map(|days| start - Days::new(days));
    load(workspace, Register::System, format!(
        "Agent names,System,Owner,Overseer,Approved models,Critical operations,Role,Risk class,Risk assessed on
        claims-triage,Claims assistant,Head of Claims,Claims team leader,example-large-2,Claims processing,Both,High-risk,{assessed}
        claims-payments; payments.example.eth,Claims payments,Head of Claims,Payments supervisor,example-large-2,Claims processing,Both,High-risk,{assessed}
        customer-enquiries,Web chat,Head of Service,Service team leader,example-small-3,Customer enquiries,Deployer,Limited,{assessed}
        underwriting-assistant,Renewal quotes,Chief Underwriter,Senior underwriter,underwriter-2026-03,none,Both,High-risk,{assessed}"
    ))?;
    load(
        workspace,
        Register::Operation,
        "\
        Name,Owner,Longest disruption (hours),Most data loss (hours),Minimum service level (%),In the test programme
        Claims processing,Head of Claims,8,1,50,Yes
        Customer enquiries,Head of Service,4,4,30,Yes"
            .into(),
    )?;
    load(
        workspace,
        Register::Provider,
        "\
        Name,Service,Models,Material,Decided by
        Example AI,Hosted language models,example-large-2; example-small-3,Yes,Chief Risk Officer
        In-house,Our own underwriting model,underwriter-2026-03,No,Chief Risk Officer"
            .into(),
    )?;
    load(workspace, Register::Agreement, format!(
        "Id,Provider,Signed,Material,Critical operations,Offshore,Outsources a critical operation,Due diligence done,APRA notified
        AGR-7,Example AI,{signed},Yes,Claims processing; Customer enquiries,No,No,{audited},{notified}"
    ))?;
    load(
        workspace,
        Register::Control,
        "\
        Id,Title,Owner
        CTL-12,\"Payments over $9,500 need a person\",Head of Claims
        CTL-14,Quotes stay within delegated authority,Chief Underwriter"
            .into(),
    )?;
    load(
        workspace,
        Register::Review,
        format!(
            "Type,Subject,Reviewer,Reviewed,Covers,Reported to senior management
        Control test,CTL-12,Risk and Compliance,{assessed},,{assessed}
        Control test,CTL-14,Risk and Compliance,{assessed},,{assessed}
        Continuity exercise,Loss of the model provider,Head of Resilience,{assessed},,
        Provider review,AGR-7,Head of Procurement,{assessed},Service levels; Controls; Contract compliance,{assessed}"
        ),
    )?;
    documents(workspace, assessed)
}

/// At the end of each week. `first_entry` is the first that the week's import added.
pub fn keep_up(workspace: &Workspace, week: usize, days: [NaiveDate; 2], first_entry: u64) -> Result<()> {
    let ([first, last], day) = (days, |offset| days[0] + Days::new(offset));
    let headings = "Id,Title,Type,Agent,Became aware,Owner,Action,Decided by,Material,Serious";
    let incident = match week {
        6 => Some(format!(
            "{headings}
            INC-31,A quote above delegated authority was stopped,Near miss,underwriting-assistant,{} 11:05,Chief Underwriter,\
            Lowered the prompt's stated limit,Chief Risk Officer,No,No",
            day(2)
        )),
        16 => Some(format!(
            "{headings},Occurred,APRA notified
            INC-34,Retries paid 41 claims twice,Incident,claims-payments,{first} 16:20,Head of Claims,\
            Made payment calls idempotent and recovered the overpayments,Chief Risk Officer,Yes,No,{first} 09:10,{} 10:15",
            day(4)
        )),
        21 => Some(format!(
            "{headings},Operation disrupted,Disruption began,Disruption ended,Data lost (hours),Service level on fallback (%),\
            APRA told of the breach,That notice gave,Reported to the Board,Remediation plan
            INC-36,Web chat was down for six hours,Incident,customer-enquiries,{first} 08:20,Head of Service,Sent enquiries to the call centre,\
            Chief Risk Officer,No,No,Customer enquiries,{first} 08:00,{first} 14:05,0,60,{first} 17:30,Nature; Action; Likely impact; Recovery time,\
            {},Add a second model provider",
            day(5)
        )),
        _ => None,
    };
    incident.into_iter().try_for_each(|sheet| load(workspace, Register::Incident, sheet))?;
    if week == 17 {
        load(
            workspace,
            Register::Finding,
            format!(
                "Id,Title,Raised,Owner,Due,Closed,Root cause
            FND-9,Payment calls were not idempotent,{first},Head of Claims,{},{last},A retry reused no payment key",
                day(30)
            ),
        )?;
        load(
            workspace,
            Register::Response,
            format!(
                "Control,Day in the period,Owner,Response
            cps-notify-72h,{first},Chief Risk Officer,The notice waited for a final count of the claims affected. \
            A first notice now goes within 24 hours of the decision that an incident is material."
            ),
        )?;
    }
    if week % 4 == 1 {
        let agents = ["claims-triage", "claims-payments", "payments.example.eth", "underwriting-assistant"];
        let rows = agents.map(|agent| format!("\nSystem monitoring,{agent},Model Risk,{last},Accepted"));
        load(workspace, Register::Review, format!("Type,Agent,Reviewer,Reviewed,Outcome{}", rows.concat()))?;
    }
    decide_signals(workspace, first_entry, (week == 16).then_some("INC-34"))
}

/// So that the portal has a clock that is running.
pub fn open_an_incident(workspace: &Workspace) -> Result<()> {
    let aware = (workspace.now().utc() - TimeDelta::hours(20)).format("%Y-%m-%d %H:%M +00:00");
    load(workspace, Register::Incident, format!(
        "Id,Title,Type,Agent,Became aware,Owner,Action,Decided by,Material,Serious
        INC-38,Storm claims were wrongly declined,Incident,claims-triage,{aware},Head of Claims,Reassessing by hand,Chief Risk Officer,Yes,No"
    ))
}

fn decide_signals(workspace: &Workspace, first_entry: u64, incident: Option<&str>) -> Result<()> {
    let entries = workspace.ledger.entries_at(&(first_entry..workspace.ledger.head()?.size).collect::<Vec<_>>())?;
    let (mut blocked, mut failed) = (Vec::new(), Vec::new());
    for (header, entry) in entries.iter().rev() {
        match entry {
            Entry::Record(record) if record.facts.run().is_some_and(|run| run.block_count() > 0) => {
                blocked.push(header.seq)
            }
            Entry::Record(record) if record.facts.errored => failed.push(header.seq),
            _ => {}
        }
    }
    let ruling =
        |incident: Option<&str>, reason: &str| Ruling { incident: incident.map(String::from), reason: reason.into() };
    workspace.decide_signals(&blocked, &ruling(None, "The limit worked as designed, and a person took over"))?;
    workspace.decide_signals(&failed, &ruling(incident, "A tool timed out, and the work was retried"))
}

/// One for each control that needs one, but for the one that is missing.
fn documents(workspace: &Workspace, approved: NaiveDate) -> Result<()> {
    const MISSING: &str = "cps-register-submit";
    let mut sheet = "Id,Title,Type,Controls,Subject,Approver,Approved,Statement,File".to_owned();
    let controls = Framework::built_in().into_iter().flat_map(|framework| framework.controls);
    for (number, control) in
        (1..).zip(controls.filter(|control| ![MISSING, "eu-investigate"].contains(&control.id.as_str())))
    {
        let own = control
            .rules
            .iter()
            .find_map(|rule| if let Rule::Document { what, .. } = rule { Some(what) } else { None });
        let Some(what) = own.or(control.supporting_document.as_ref()) else { continue };
        let title =
            capitalised(["the ", "an ", "a "].iter().find_map(|article| what.strip_prefix(article)).unwrap_or(what));
        let (id, subject) = (&control.id, if control.id == "cps-agreement" { "AGR-7" } else { "" });
        sheet += &match id.as_str() {
            "eu-retain-financial" => format!(
                "\nDOC-{number},Not an EU financial institution,Does not apply,{id},,General Counsel,{approved},We hold no EU licence,"
            ),
            _ => format!(
                "\nDOC-{number},{},Document,{id},{subject},Chief Risk Officer,{approved},,{id}.txt",
                csv_cell(&title)
            ),
        };
    }
    let attach = |name: &str| {
        workspace.keep_document(format!("A stand-in for {name}. The company is made up.\n").as_bytes()).map(Some)
    };
    workspace.import_sheet(workspace.reader(Register::Document, None), sheet.as_bytes(), attach).map(drop)
}

fn load(workspace: &Workspace, register: Register, sheet: String) -> Result<()> {
    workspace.import_sheet(workspace.reader(register, None), sheet.as_bytes(), |_| Ok(None)).map(drop)
}
