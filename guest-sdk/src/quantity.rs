//! Kubernetes quantities, such as `250m` and `1.5Gi`.

use std::{cmp::Ordering, fmt, iter::Sum, ops, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const ONE: i128 = 1_000_000_000;
/// Digits that a parsed quantity may have before its point. A hundred million of the largest still add up exactly.
const WHOLE_DIGITS: i64 = 21;
/// From 10^-9 upwards, in steps of 10^3.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An exact amount. It compares by value, and prints in the API server's canonical form.
///
/// As on the server, parsing rounds away from zero to a multiple of `1n`, and caps an amount with a binary suffix at
/// 2^63 - 1. A magnitude of 10^21 or more is refused. A sum has the notation of its first term that is not zero.
///
/// ```
/// # use davit_sdk::Quantity;
/// let sum: Quantity = ["1.5Gi", "512Mi"].iter().map(|text| text.parse::<Quantity>().unwrap()).sum();
/// assert_eq!(sum.to_string(), "2Gi");
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    billionths: i128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Notation {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

/// Why text is not a [`Quantity`].
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadQuantity {
    /// It is not a number with a known suffix.
    #[error("{0:?} is not a quantity such as 250m, 2 or 1.5Gi")]
    Malformed(String),
    /// Its magnitude is 10^21 or more.
    #[error("the quantity {0:?} is not under 1e21")]
    TooLarge(String),
}

impl Quantity {
    /// Whether it is zero.
    pub fn is_zero(self) -> bool {
        self.billionths == 0
    }

    /// Rounded away from zero to a whole number.
    pub fn round_up(self) -> Self {
        let fraction = self.billionths % ONE;
        Self { billionths: (self.billionths - fraction).saturating_add(fraction.signum() * ONE), ..self }
    }
}

impl From<u64> for Quantity {
    fn from(count: u64) -> Self {
        Self { billionths: i128::from(count) * ONE, notation: Notation::Decimal }
    }
}

impl FromStr for Quantity {
    type Err = BadQuantity;

    fn from_str(text: &str) -> Result<Self, BadQuantity> {
        let malformed = || BadQuantity::Malformed(text.into());
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let suffix = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = &unsigned[..unsigned.len() - suffix.len()];
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return Err(malformed());
        }
        let (notation, tens, kibis) = scale(suffix).ok_or_else(malformed)?;

        // Least significant first. Any number of digits may matter to the rounding.
        let mut digits: Vec<u8> = whole.bytes().chain(fraction.bytes()).rev().map(|digit| digit - b'0').collect();
        (0..kibis).for_each(|_| times_1024(&mut digits));
        let magnitude = match (billionths(&digits, tens + 9 - fraction.len() as i64), notation) {
            (exact, Notation::Binary) => exact.unwrap_or(i128::MAX).min(i128::from(i64::MAX) * ONE),
            (exact, _) => exact.ok_or_else(|| BadQuantity::TooLarge(text.into()))?,
        };
        Ok(Self { billionths: if text.starts_with('-') { -magnitude } else { magnitude }, notation })
    }
}

/// What a suffix stands for: powers of 10, and powers of 1024.
fn scale(suffix: &str) -> Option<(Notation, i64, usize)> {
    if let Some(step) = DECIMAL.iter().position(|known| *known == suffix) {
        return Some((Notation::Decimal, 3 * step as i64 - 9, 0));
    }
    if let Some(step) = BINARY.iter().position(|known| *known == suffix) {
        return Some((Notation::Binary, 0, step));
    }
    Some((Notation::Exponent, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(), 0))
}

fn times_1024(digits: &mut Vec<u8>) {
    digits.extend([0; 4]);
    let mut carry = 0;
    for digit in digits {
        carry += u32::from(*digit) * 1024;
        (*digit, carry) = ((carry % 10) as u8, carry / 10);
    }
}

/// The digits times 10^`shift`, rounded up. `None` if that is too large.
fn billionths(digits: &[u8], shift: i64) -> Option<i128> {
    let (mut sum, mut inexact) = (0, false);
    for (&digit, power) in digits.iter().zip(shift..).filter(|(digit, _)| **digit != 0) {
        match power {
            ..0 => inexact = true,
            _ if power < WHOLE_DIGITS + 9 => sum += i128::from(digit) * 10_i128.pow(power as u32),
            _ => return None,
        }
    }
    Some(sum + i128::from(inexact))
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reduce = |mut number: i128, base: i128, suffixes: usize| {
            let mut step = 0;
            while number % base == 0 && step + 1 < suffixes {
                (number, step) = (number / base, step + 1);
            }
            (number, step)
        };
        if self.is_zero() {
            return f.write_str("0");
        }
        if self.notation == Notation::Binary && self.billionths % ONE == 0 && (self.billionths / ONE).abs() >= 1024 {
            let (number, step) = reduce(self.billionths / ONE, 1024, BINARY.len());
            return write!(f, "{number}{}", BINARY[step]);
        }
        let (number, step) = reduce(self.billionths, 1000, DECIMAL.len());
        match (self.notation, 3 * step as i32 - 9) {
            (Notation::Exponent, power) if power != 0 => write!(f, "{number}e{power}"),
            _ => write!(f, "{number}{}", DECIMAL[step]),
        }
    }
}

impl ops::Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let notation = if self.is_zero() { other.notation } else { self.notation };
        Self { billionths: self.billionths.saturating_add(other.billionths), notation }
    }
}

impl ops::AddAssign for Quantity {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), ops::Add::add)
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.billionths == other.billionths
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.billionths.cmp(&other.billionths)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// From text, or from a number, which a custom resource may hold.
impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.trim().parse(),
            other => other.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests;
