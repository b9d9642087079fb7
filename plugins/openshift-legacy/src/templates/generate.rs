//! Values made from an expression such as `pw-[a-f0-9]{6}`.

use davit_sdk::prelude::*;
use sha2::{Digest, Sha256};

const LONGEST: usize = 64 << 10;

/// The same `seed` and `name` give the same value.
pub fn value(expression: &str, seed: &[u8], name: &str) -> Result<String> {
    let block =
        |number: u32| Sha256::new().chain_update(seed).chain_update(number.to_be_bytes()).chain_update(name).finalize();
    let (mut random, mut value, mut rest) = ((0..).flat_map(block).map(usize::from), String::new(), expression);
    while let Some((before, after)) = rest.split_once('[') {
        value.push_str(before);
        let Some((class, length, after)) = repetition(after) else {
            (value, rest) = (value + "[", after);
            continue;
        };
        let length =
            length.parse::<u8>().ok().filter(|length| *length > 0).context("a length must be from 1 to 255")?;
        let alphabet = alphabet(class)?;
        // Bytes past the last whole multiple would favour the first characters.
        let fair = random.by_ref().filter(|byte| *byte < 256 - 256 % alphabet.len());
        value.extend(fair.take(length.into()).map(|byte| char::from(alphabet[byte % alphabet.len()])));
        ensure!(value.len() <= LONGEST, "its value is longer than 64 KiB");
        rest = after;
    }
    Ok(value + rest)
}

/// The class, the length and the rest of `a-z]{8}...`.
fn repetition(text: &str) -> Option<(&str, &str, &str)> {
    let (class, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '\\')?);
    let rest = rest.strip_prefix("]{").filter(|_| !class.is_empty())?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    Some((class, length, rest.strip_prefix('}')?))
}

fn alphabet(class: &str) -> Result<Vec<u8>> {
    let (mut alphabet, mut rest) = (vec![], class.as_bytes());
    let all = |wanted: fn(&u8) -> bool| (0..128).filter(wanted).collect::<Vec<u8>>();
    while !rest.is_empty() {
        let (more, after) = match rest {
            [b'\\', b'w', after @ ..] => (all(|c| c.is_ascii_alphanumeric() || *c == b'_'), after),
            [b'\\', b'd', after @ ..] => (all(u8::is_ascii_digit), after),
            [b'\\', b'a', after @ ..] => (all(u8::is_ascii_alphanumeric), after),
            [b'\\', b'A', after @ ..] => (all(u8::is_ascii_punctuation), after),
            [first, b'-', last, after @ ..] if first <= last => {
                ((*first..=*last).filter(u8::is_ascii_alphanumeric).collect(), after)
            }
            _ => bail!("a class holds only ranges that go upwards, such as a-z, and \\w, \\d, \\a or \\A"),
        };
        alphabet.extend(more);
        rest = after;
    }
    alphabet.sort_unstable();
    alphabet.dedup();
    ensure!(!alphabet.is_empty(), "a class has no characters");
    Ok(alphabet)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_gives_all_its_characters_and_other_text_stays() {
        let made = value("[x] é[a-c]{255}-[\\d]{2}", b"seed", "A").unwrap();
        let (letters, digits) = made.strip_prefix("[x] é").unwrap().split_once('-').unwrap();
        assert_eq!(letters.chars().collect::<std::collections::BTreeSet<_>>(), ['a', 'b', 'c'].into());
        assert!(letters.len() == 255 && digits.len() == 2 && digits.parse::<u8>().is_ok());
        assert_ne!(value("[\\w]{20}", b"seed", "A").unwrap(), value("[\\w]{20}", b"seed", "B").unwrap());
        for expression in ["[z-a]{3}", "[a-z]{0}", "[a-z]{256}", "[\\q]{1}", "[---]{1}"] {
            assert!(value(expression, b"", "A").is_err(), "{expression}");
        }
    }
}
