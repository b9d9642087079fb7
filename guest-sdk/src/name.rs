//! The forms that Kubernetes allows for names.

/// Whether `text` is an RFC 1123 label, as the name of a namespace must be.
pub fn is_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text)
}

/// Whether `text` is labels joined by dots, as a host name is.
pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label)
}

/// Whether `text` can name a Secret, or an object of most other kinds: a subdomain whose labels may be of any length.
pub fn is_object_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_word)
}

/// Five random characters, like those that the server adds to a `generateName`.
pub fn random_suffix() -> String {
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    crate::random(5).into_iter().map(|byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])).collect()
}

fn is_word(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !text.is_empty() && text.chars().all(allowed) && !text.starts_with('-') && !text.ends_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subdomain_may_have_dots_and_a_label_may_not() {
        for (text, label, subdomain) in [
            ("edge-1", true, true),
            ("api.example.com", false, true),
            ("", false, false),
            ("Edge", false, false),
            ("-edge", false, false),
            ("edge-", false, false),
            ("a..b", false, false),
            ("a:443", false, false),
            (&"a".repeat(64), false, false),
            (&["a"; 128].join("."), false, false),
        ] {
            assert_eq!((is_label(text), is_subdomain(text)), (label, subdomain), "{text}");
            assert_eq!(is_object_name(text), subdomain || text.len() == 64, "{text}");
        }
    }
}
