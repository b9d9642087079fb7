//! Names that OpenShift derives from other names.

/// 32-bit FNV-1a, in hex.
pub fn hash(text: &str) -> String {
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{hash:08x}")
}

/// `base-suffix` as an object's name.
pub fn derive(base: &str, suffix: &str) -> String {
    within(base, suffix, 253)
}

/// `base-suffix`, with a hash in place of what does not fit in `max` bytes.
pub fn within(base: &str, suffix: &str, max: usize) -> String {
    let (whole, start) = (format!("{base}-{suffix}"), |length| &base[..base.floor_char_boundary(length)]);
    match max.saturating_sub(10 + suffix.len()) {
        _ if whole.len() <= max => whole,
        0 => format!("{}-{}", start(max - 9), hash(&whole)),
        room => format!("{}-{}-{suffix}", start(room), hash(base)),
    }
}

/// As much of an object's name as is a label's value.
pub fn label(name: &str) -> &str {
    name[..name.floor_char_boundary(63)].trim_end_matches(|c: char| !c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_cut_and_hashed() {
        assert_eq!(within(&"a".repeat(60), "push", 63), format!("{}-92b9e111-push", "a".repeat(49)));
        assert_eq!(label(&format!("{}.b", "a".repeat(62))), "a".repeat(62));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [base, suffix] = ["é", "s"].map(|letter| letter.repeat(random.usize(1..80)));
            assert!(within(&base, &suffix, 63).len() <= 63);
        }
    }
}
