//! The forms that Kubernetes allows for names.

/// Whether `text` is an RFC 1123 label, as the name of a namespace must be.
pub fn is_label(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=63).contains(&text.len()) && text.chars().all(allowed) && !text.starts_with('-') && !text.ends_with('-')
}

/// Whether `text` is labels joined by dots, as a host name is.
pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label)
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
        }
    }
}
