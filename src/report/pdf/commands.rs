//! Terminal commands, set so that they still run when copied from the page.

use super::flow::{self, Strip};
use super::shaping::drawable;
use super::text::Line;
use super::theme::{BODY_WIDTH, COMMAND, WASH};

const PADDING: f32 = 10.0;
/// Every character of the fixed-width face is 0.6 em wide.
const COLUMNS: usize = ((BODY_WIDTH - 2.0 * PADDING) / (0.6 * COMMAND.size)) as usize;

pub fn strips(commands: &[String]) -> Vec<Strip> {
    let mut strips = Vec::new();
    for command in commands {
        let lines = continued(&drawable(command), COLUMNS);
        let mut lines: Vec<Strip> =
            lines.iter().map(|line| Strip::of_line(PADDING, Line::new(line, COMMAND))).collect();
        flow::pad(&mut lines, 1.5, 1.5);
        flow::keep_ends(&mut lines, 4);
        strips.extend(lines);
    }
    flow::boxed(&mut strips, 7.0, WASH);
    strips
}

/// Splits a long command with the backslashes of a POSIX shell, so that the lines mean what the command did.
fn continued(command: &str, columns: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest: Vec<char> = command.chars().collect();
    let mut quoting = Quoting::Bare;
    while rest.len() > columns {
        // Two columns are kept for a closing quote and the backslash.
        let states = rest[..columns - 2].iter().scan(quoting, |state, &character| {
            *state = state.after(character);
            Some(*state)
        });
        let breaks = states.enumerate().filter(|(_, state)| !matches!(state, Quoting::Escape | Quoting::DoubleEscape));
        let Some((last, state)) = breaks.max_by_key(|&(index, _)| (rest[index] == ' ' && index > columns / 4, index))
        else {
            break;
        };
        let line: String = rest.drain(..=last).collect();
        if state == Quoting::Single {
            // A backslash means nothing within single quotes, so they close here and open again.
            lines.push(line + "'\\");
            rest.insert(0, '\'');
            quoting = Quoting::Bare;
        } else {
            lines.push(line + "\\");
            quoting = state;
        }
    }
    lines.push(rest.into_iter().collect());
    lines
}

/// How a shell reads the next character.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Escape,
    Single,
    Double,
    DoubleEscape,
}

impl Quoting {
    fn after(self, character: char) -> Self {
        match (self, character) {
            (Self::Bare, '\\') => Self::Escape,
            (Self::Bare, '\'') => Self::Single,
            (Self::Bare, '"') | (Self::DoubleEscape, _) => Self::Double,
            (Self::Double, '\\') => Self::DoubleEscape,
            (Self::Escape, _) | (Self::Single, '\'') | (Self::Double, '"') => Self::Bare,
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_command_continues_after_a_space() {
        assert_eq!(continued("tickmark verify", 20), ["tickmark verify"]);
        assert_eq!(continued("tickmark verify pack.zip --key k", 20), ["tickmark verify \\", "pack.zip --key k"]);
    }

    #[test]
    fn a_break_keeps_quotes_and_escapes_whole() {
        assert_eq!(continued("x '0123456789abc'", 12), ["x '0123456'\\", "'789abc'"]);
        assert_eq!(continued("x \"it's456789abc\"", 12), ["x \"it's456\\", "789abc\""]);
        assert_eq!(continued("012345678\\$abcd", 12), ["012345678\\", "\\$abcd"]);
    }
}
