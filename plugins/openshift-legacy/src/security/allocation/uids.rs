//! A range of UIDs, cut into equal blocks.

use std::fmt;

use davit_sdk::prelude::*;

/// Blocks past this many are not used, so that the ledger always fits in an object.
const MOST_BLOCKS: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub struct Blocks {
    first: u32,
    last: u32,
    size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    start: u32,
    /// Inclusive.
    end: u32,
}

impl Blocks {
    pub fn parse(text: &str) -> Result<Self> {
        let numbers = || {
            let (range, size) = text.split_once('/')?;
            let (first, last) = range.split_once('-')?;
            Some(Self { first: first.parse().ok()?, last: last.parse().ok()?, size: size.parse().ok()? })
        };
        let blocks =
            numbers().with_context(|| format!("{text:?} is not first-last/size in unsigned 32-bit numbers"))?;
        let sizes = 1..=blocks.last.saturating_sub(blocks.first);
        ensure!(sizes.contains(&blocks.size), "in {text:?}, the size must be from 1 to last - first");
        Ok(blocks)
    }

    pub fn count(&self) -> u32 {
        ((u64::from(self.last - self.first) + 1) / u64::from(self.size)).min(MOST_BLOCKS) as u32
    }

    pub fn nth(&self, index: u32) -> Block {
        let start = self.first + index * self.size;
        Block { start, end: start + (self.size - 1) }
    }

    /// `None` unless it is exactly one of these blocks.
    pub fn index_of(&self, block: Block) -> Option<u32> {
        let index = block.start.checked_sub(self.first)? / self.size;
        (index < self.count() && self.nth(index) == block).then_some(index)
    }
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}/{}", self.first, self.last, self.size)
    }
}

impl Block {
    /// Reads `start/size` or `start-end`.
    pub fn parse(text: &str) -> Option<Self> {
        let (start, rest) = text.split_once(['/', '-'])?;
        let (start, rest): (u32, u32) = (start.parse().ok()?, rest.parse().ok()?);
        let end = if text.contains('/') { start.checked_add(rest.checked_sub(1)?)? } else { rest };
        (start <= end).then_some(Self { start, end })
    }

    pub fn spellings(self) -> [String; 2] {
        [self.to_string(), format!("{}-{}", self.start, self.end)]
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.start, u64::from(self.end - self.start) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_has_as_many_whole_blocks_as_fit() {
        for (text, count) in [
            ("1000000000-1999999999/10000", Some(100_000)),
            ("10-34/10", Some(2)),
            ("0-4294967295/2147483648", Some(2)),
            ("0-4294967295/1", Some(1 << 22)),
            ("10-19/10", None),
            ("10-19/0", None),
            ("19-10/1", None),
            ("0-4294967296/1", None),
            ("10/5", None),
        ] {
            assert_eq!(Blocks::parse(text).ok().map(|blocks| blocks.count()), count, "{text}");
        }
    }

    #[test]
    fn only_a_whole_aligned_block_has_an_index() {
        let blocks = Blocks::parse("100-134/10").unwrap();
        for (text, index) in [
            ("100/10", Some(0)),
            ("120-129", Some(2)),
            ("130/10", None),
            ("105/10", None),
            ("100/20", None),
            ("90/10", None),
            ("100/0", None),
            ("4294967295/2", None),
            ("lots", None),
        ] {
            assert_eq!(Block::parse(text).and_then(|block| blocks.index_of(block)), index, "{text}");
        }
    }
}
