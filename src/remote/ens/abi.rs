//! The little of Solidity's ABI that ENS needs.

type Word = [u8; 32];

/// A call whose fixed arguments all come before those of type `bytes` or `string`.
pub fn call(selector: [u8; 4], fixed: &[Word], sized: &[&[u8]]) -> Vec<u8> {
    let (mut head, mut tail) = ([selector.as_slice(), fixed.as_flattened()].concat(), Vec::new());
    for argument in sized {
        head.extend(word(32 * (fixed.len() + sized.len()) + tail.len()));
        tail.extend(word(argument.len()).iter().chain(*argument));
        tail.resize(tail.len().next_multiple_of(32), 0);
    }
    [head, tail].concat()
}

pub fn word(number: usize) -> Word {
    let mut word = [0; 32];
    word[24..].copy_from_slice(&(number as u64).to_be_bytes());
    word
}

/// A `bytes4`, which unlike a number is padded on the right.
pub fn padded(bytes: [u8; 4]) -> Word {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

pub fn address(reply: &[u8]) -> Option<[u8; 20]> {
    reply.strip_prefix(&[0; 12])?.try_into().ok()
}

/// A returned `bytes` or `string`. `None` if its offset or length points outside the reply.
pub fn bytes(reply: &[u8]) -> Option<&[u8]> {
    let value = reply.get(number(reply)?..)?;
    value.get(32..)?.get(..number(value)?)
}

fn number(words: &[u8]) -> Option<usize> {
    u64::from_be_bytes(*words.strip_prefix(&[0; 24])?.first_chunk()?).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_read_only_within_its_bounds() {
        let reply = &call([0; 4], &[], &[b"hello"])[4..];
        assert_eq!(bytes(reply), Some(b"hello".as_slice()));
        for length in 0..69 {
            assert_eq!(bytes(&reply[..length]), None, "cut to {length}");
        }
        for huge in [word(usize::MAX), [0xff; 32]] {
            assert_eq!(bytes(&[&huge, &reply[32..]].concat()), None);
            assert_eq!(bytes(&[&reply[..32], &huge, &reply[64..]].concat()), None);
        }
    }
}
