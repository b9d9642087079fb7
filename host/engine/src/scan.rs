//! Finds its way through JSON without decoding it.
//!
//! It is for what the API server sends. It never panics, but what it skips it does not validate.

use memchr::memchr2;
use wide::u8x16;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the JSON ends early")]
    Incomplete,
    #[error("the JSON is malformed")]
    Malformed,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// A position in JSON text.
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// The text from `start` to here.
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.at]
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(Fault::Incomplete),
            }
        }
    }

    /// Passes `byte` if it is next.
    pub fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte)? { Ok(()) } else { Err(Fault::Malformed) }
    }

    /// Passes a string, and returns what is between its quotes, still escaped.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        self.expect(b'"')?;
        let start = self.at;
        loop {
            let rest = self.text.get(self.at..).ok_or(Fault::Incomplete)?;
            let found = memchr2(b'"', b'\\', rest).ok_or(Fault::Incomplete)?;
            if rest[found] == b'"' {
                self.at += found + 1;
                return Ok(&self.text[start..self.at - 1]);
            }
            self.at += found + 2;
        }
    }

    /// Passes any value, and returns its text.
    pub fn value(&mut self) -> Result<&'a [u8]> {
        let first = self.peek()?;
        let (start, rest) = (self.at, &self.text[self.at..]);
        match first {
            b'"' => _ = self.string()?,
            b'{' | b'[' => self.at += container_length(rest).ok_or(Fault::Incomplete)?,
            b',' | b'}' | b']' | b':' => return Err(Fault::Malformed),
            _ => self.at += rest.iter().position(|byte| b",}] \n\r\t".contains(byte)).ok_or(Fault::Incomplete)?,
        }
        Ok(self.since(start))
    }

    /// Passes an object or `null`. `member` gets each key, and must pass its value.
    pub fn members(&mut self, mut member: impl FnMut(&'a [u8], &mut Self) -> Result<()>) -> Result<()> {
        self.sequence(b'{', b'}', |cursor| {
            let key = cursor.string()?;
            cursor.expect(b':')?;
            member(key, cursor)
        })
    }

    /// Passes an array or `null`. `item` must pass each item.
    pub fn items(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(b'[', b']', item)
    }

    fn sequence(&mut self, open: u8, close: u8, mut part: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? == b'n' {
            return self.value().map(drop);
        }
        self.expect(open)?;
        let mut done = self.eat(close)?;
        while !done {
            self.peek()?;
            part(self)?;
            done = self.eat(close)?;
            if !done {
                self.expect(b',')?;
            }
        }
        Ok(())
    }
}

/// The text of the value at a path of object keys.
pub(crate) fn find<'a>(text: &'a [u8], path: &[impl AsRef<[u8]>]) -> Option<&'a [u8]> {
    let mut cursor = Cursor::new(text);
    for wanted in path {
        cursor.expect(b'{').ok()?;
        while cursor.string().ok()? != wanted.as_ref() {
            cursor.expect(b':').and_then(|()| cursor.value()).and_then(|_| cursor.expect(b',')).ok()?;
        }
        cursor.expect(b':').ok()?;
    }
    cursor.value().ok()
}

/// The length of the object or array that `text` starts with, found 64 bytes at a time.
fn container_length(text: &[u8]) -> Option<usize> {
    let (blocks, tail) = text.as_chunks::<64>();
    let mut walk = Walk::default();
    for (number, block) in blocks.iter().enumerate() {
        if let Some(end) = walk.step(block) {
            return Some(number * 64 + end);
        }
    }
    let mut last = [b' '; 64];
    last[..tail.len()].copy_from_slice(tail);
    walk.step(&last).map(|end| blocks.len() * 64 + end)
}

#[derive(Default)]
struct Walk {
    depth: usize,
    /// All ones while a string is open.
    in_string: u64,
    /// The last block ended with a backslash that escapes the first byte of this one.
    escaping: bool,
}

impl Walk {
    /// Where in this block the outermost container ends, if it does. Bit N of each mask stands for byte N.
    #[inline(always)]
    fn step(&mut self, block: &[u8; 64]) -> Option<usize> {
        let [mut quotes, mut backslashes, mut opens, mut closes] = [0_u64; 4];
        for (number, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(*bytes);
            let mask = |bytes: u8x16, byte| u64::from(bytes.simd_eq(u8x16::splat(byte)).to_bitmask()) << (number * 16);
            // Brackets differ from braces in one bit.
            let folded = bytes | u8x16::splat(0x20);
            quotes |= mask(bytes, b'"');
            backslashes |= mask(bytes, b'\\');
            opens |= mask(folded, b'{');
            closes |= mask(folded, b'}');
        }

        let mut escaped = u64::from(std::mem::take(&mut self.escaping));
        backslashes &= !escaped;
        while backslashes != 0 {
            let backslash = backslashes & backslashes.wrapping_neg();
            escaped |= backslash << 1;
            self.escaping = backslash << 1 == 0;
            backslashes &= !(backslash | backslash << 1);
        }

        // A running parity of the quotes marks the bytes inside strings.
        let parity = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes & !escaped, |bits, shift| bits ^ (bits << shift));
        let quoted = parity ^ self.in_string;
        self.in_string = (quoted >> 63).wrapping_neg();

        let mut brackets = (opens | closes) & !quoted;
        while brackets != 0 {
            let position = brackets.trailing_zeros();
            self.depth = self.depth + 2 * usize::from(opens >> position & 1 == 1) - 1;
            if self.depth == 0 {
                return Some(position as usize + 1);
            }
            brackets &= brackets - 1;
        }
        None
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use fastrand::Rng;
    use serde_json::Value;

    use super::*;

    pub fn any_value(random: &mut Rng, depth: u32) -> Value {
        let text = |random: &mut Rng| -> String {
            (0..random.usize(..40))
                .map(|_| random.choice(['\\', '"', '{', ']', '}', '[', 'a', 'é', '\n']).unwrap())
                .collect()
        };
        match random.u8(..if depth == 0 { 3 } else { 7 }) {
            0 => Value::Null,
            1 => random.i32(..).into(),
            2 => text(random).into(),
            3 | 4 => (0..random.usize(..5)).map(|_| any_value(random, depth - 1)).collect(),
            _ => (0..random.usize(..5)).map(|_| (text(random), any_value(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn any_value_is_passed_exactly_and_any_part_of_one_is_incomplete() {
        let mut random = Rng::with_seed(1);
        for _ in 0..3000 {
            let value = any_value(&mut random, 4);
            let text = if random.bool() { format!("{value}") } else { format!("{value:#}") };
            assert_eq!(Cursor::new(format!("{text},\"]}}").as_bytes()).value(), Ok(text.as_bytes()));
            assert_eq!(Cursor::new(&text.as_bytes()[..random.usize(..text.len())]).value(), Err(Fault::Incomplete));
        }
    }

    #[test]
    fn damaged_text_never_panics() {
        let mut random = Rng::with_seed(2);
        let mut refused = 0;
        for _ in 0..5000 {
            let mut text = any_value(&mut random, 3).to_string().into_bytes();
            let position = random.usize(..text.len());
            text[position] = random.choice(*b"\\\"{}[],:").unwrap();
            refused += usize::from(Cursor::new(&text).members(|_, cursor| cursor.value().map(drop)).is_err());
            _ = find(&text, &["a"]);
        }
        assert!(refused > 0);
    }

    #[test]
    fn a_path_is_found_only_at_its_own_depth() {
        let text = br#"{"x": {"a": {"b": 1}}, "a": {"c": "b", "b": [2]}}"#;
        assert_eq!((find(text, &["a", "b"]), find(text, &["b"])), (Some(&b"[2]"[..]), None));
    }
}
