//! The canonical forms of scalars. Each function gives `None` for text that is not one.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};

pub fn base64(text: &str) -> Option<String> {
    let text = text.replace(['\r', '\n'], "");
    BASE64_STANDARD.decode(&text).is_ok().then_some(text)
}

/// Whole seconds, in UTC.
pub fn time(text: &str) -> Option<String> {
    let (local, zone) = text.split_at(text.rfind(['Z', '+', '-']).filter(|at| *at >= 19)?);
    let local = humantime::parse_rfc3339(&format!("{local}Z")).ok()?;
    let utc = match zone.split_at(1) {
        ("Z", "") => local,
        (sign, offset) => {
            let (hours, minutes) = offset.split_once(':')?;
            let minutes = u64::from(hours.parse::<u8>().ok()?) * 60 + u64::from(minutes.parse::<u8>().ok()?);
            let offset = Duration::from_secs(minutes * 60);
            if sign == "+" { local - offset } else { local + offset }
        }
    };
    // The formatter takes the years 1970 to 9999.
    let seconds = utc.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs();
    (seconds < 253_402_300_800).then(|| humantime::format_rfc3339_seconds(utc).to_string())
}

/// A whole number with the largest suffix of the same family that loses nothing.
pub fn quantity(text: &str) -> Option<String> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const NANO: u128 = 1_000_000_000;
    let (sign, text) = text.strip_prefix('-').map_or(("", text.strip_prefix('+').unwrap_or(text)), |rest| ("-", rest));
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = [whole, fraction].concat().parse().ok()?;
    let place = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
    let (twos, tens) = match (place(&DECIMAL), place(&BINARY)) {
        (Some(place), _) => (0, place as i32 * 3 - 9),
        (_, Some(place)) => (place as u32 * 10, 0),
        _ => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into()),
    };
    let (scaled, shift) = (digits.checked_mul(1 << twos)?, tens + 9 - i32::try_from(fraction.len()).ok()?);
    let power = 10_u128.checked_pow(shift.unsigned_abs())?;
    let nanos = if shift < 0 { scaled.div_ceil(power) } else { scaled.checked_mul(power)? };
    let reduce = |mut number: u128, base: u128, most: usize| {
        let mut steps = 0;
        while steps < most && number.is_multiple_of(base) {
            (number, steps) = (number / base, steps + 1);
        }
        (number, steps)
    };
    Some(if nanos == 0 {
        "0".into()
    } else if twos > 0 && nanos.is_multiple_of(NANO) && nanos >= 1024 * NANO {
        let (number, steps) = reduce(nanos / NANO, 1024, BINARY.len() - 1);
        format!("{sign}{number}{}", BINARY[steps])
    } else {
        match reduce(nanos, 1000, DECIMAL.len() - 1) {
            (number, steps) if twos > 0 || steps == 3 || place(&DECIMAL).is_some() => {
                format!("{sign}{number}{}", DECIMAL[steps])
            }
            (number, steps) => format!("{sign}{number}e{}", steps as i32 * 3 - 9),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_and_times_take_their_canonical_form() {
        for (given, stored) in [
            ("1000m", "1"),
            ("0.5", "500m"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("2000", "2k"),
            ("0Gi", "0"),
            ("12e6", "12e6"),
            ("-0.1m", "-100u"),
        ] {
            assert_eq!(quantity(given).as_deref(), Some(stored), "{given}");
        }
        assert_eq!([quantity("1GB"), quantity(""), time("yesterday")], [None, None, None]);
        assert_eq!(time("2026-01-01T01:30:00.75+01:30").unwrap(), "2026-01-01T00:00:00Z");
    }
}
