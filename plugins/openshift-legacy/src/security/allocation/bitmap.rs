//! A set of small numbers, stored as base64 of a big-endian integer in which bit i stands for i.

use base64::{Engine, prelude::BASE64_STANDARD};

/// The least significant byte comes first.
#[derive(Default)]
pub struct Bitmap(Vec<u8>);

impl Bitmap {
    pub fn decode(text: &str) -> Option<Self> {
        Some(Self(BASE64_STANDARD.decode(text).ok()?.into_iter().rev().collect()))
    }

    pub fn encode(&self) -> String {
        BASE64_STANDARD.encode(self.0.iter().rev().copied().skip_while(|byte| *byte == 0).collect::<Vec<_>>())
    }

    pub fn set(&mut self, bit: u32) {
        let byte = bit as usize / 8;
        self.0.resize(self.0.len().max(byte + 1), 0);
        self.0[byte] |= 1 << (bit % 8);
    }

    pub fn lowest_clear(&self) -> u32 {
        let full = self.0.iter().take_while(|byte| **byte == u8::MAX).count();
        full as u32 * 8 + self.0.get(full).map_or(0, |byte| byte.trailing_ones())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_text_is_a_big_endian_integer_without_leading_zeros() {
        for (bits, text) in [(&[][..], ""), (&[0], "AQ=="), (&[0, 1, 2], "Bw=="), (&[0, 9], "AgE=")] {
            let mut bitmap = Bitmap::decode("AAAA").unwrap();
            bits.iter().for_each(|bit| bitmap.set(*bit));
            assert_eq!(bitmap.encode(), text);
        }
    }

    #[test]
    fn it_agrees_with_a_set_through_any_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut bitmap, mut set) = (Bitmap::default(), BTreeSet::new());
        for _ in 0..500 {
            let bit = if random.bool() { bitmap.lowest_clear() } else { random.u32(..600) };
            bitmap.set(bit);
            set.insert(bit);
            bitmap = Bitmap::decode(&bitmap.encode()).unwrap();
            assert_eq!(Some(bitmap.lowest_clear()), (0..).find(|bit| !set.contains(bit)));
        }
    }
}
