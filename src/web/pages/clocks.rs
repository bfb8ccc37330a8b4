//! A regulatory clock, as pages show it.

use chrono::TimeDelta;

use crate::{
    app::portal::Viewer,
    controls::{Clock, ClockState},
    text::{counted, shortened},
    web::frame::Badge,
};

pub struct ClockLine {
    pub subject: String,
    pub href: String,
    pub control: String,
    pub duty: &'static str,
    pub started: String,
    pub due: String,
    pub done: Option<String>,
    /// While it is unmet, the time that is left or has passed.
    pub state: Badge,
}

impl ClockLine {
    /// `href` leads to the row whose duty it is.
    pub fn new(control: &str, clock: &Clock, viewer: &Viewer, href: String) -> Self {
        let calendar = viewer.genesis().calendar;
        Self {
            subject: shortened(&clock.subject, 80),
            href,
            control: control.into(),
            duty: clock.duty.label,
            started: clock.from.local(calendar),
            due: clock.due_in_words(calendar),
            done: clock.done.map(|done| done.local(calendar)),
            state: state(clock.state, clock.due.latest(calendar).utc() - viewer.now().utc()),
        }
    }
}

fn state(state: ClockState, left: TimeDelta) -> Badge {
    match state {
        ClockState::Running if left <= TimeDelta::zero() => Badge::new("caution", "Due now"),
        ClockState::Running => Badge::new("caution", format!("{} left", length(left))),
        ClockState::Overdue => Badge::new("bad", format!("Overdue by {}", length(left.abs()))),
        ClockState::Met => Badge::new("good", state.label()),
        ClockState::Late => Badge::new("bad", state.label()),
        ClockState::InGap | ClockState::Unclear => Badge::new("caution", state.label()),
    }
}

/// Rounded down, so that nobody is promised time that they do not have.
fn length(time: TimeDelta) -> String {
    match time.num_hours() {
        ..2 => counted(time.num_minutes() as u64, "minute"),
        hours @ ..96 => counted(hours as u64, "hour"),
        _ => counted(time.num_days() as u64, "day"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_countdown_rounds_down() {
        let running = |minutes| state(ClockState::Running, TimeDelta::minutes(minutes)).label;
        assert_eq!([0, 119, 4319, 7199].map(running), ["Due now", "119 minutes left", "71 hours left", "4 days left"]);
        assert_eq!(state(ClockState::Overdue, TimeDelta::hours(-5)).label, "Overdue by 5 hours");
    }
}
