//! Which controllers are on, and how each one starts, is skipped or fails.

use davit_sdk::prelude::*;

use crate::settings::Settings;

/// One controller with its watches and rights.
pub type Part = Plugin<Settings>;

/// A controller's `openshift.io/...` name, and the function that declares it. That function returns [`skipped`] if the
/// settings give it nothing to do, and an error that names the key if they are wrong.
pub type Entry = (&'static str, fn(&Settings) -> Result<Part>);

/// The controllers that are on. Wrong settings park the controller that they belong to, and no other.
pub fn assemble<'a>(entries: impl Iterator<Item = &'a Entry>, settings: &Settings) -> Part {
    entries
        .filter(|(name, _)| is_on(name, &settings.controllers))
        .map(|(name, declare)| declare(settings).unwrap_or_else(|error| failed(name, format!("{error:#}"))))
        .fold(Part::new(), Part::include)
}

/// A controller that has nothing to do, and so watches and wants nothing.
pub fn skipped(name: &str, reason: &str) -> Part {
    Part::new().controller(Controller::skipped(name, reason))
}

fn failed(name: &str, reason: String) -> Part {
    Part::new().controller(Controller::new(name, move |_, _| Ok(Failed(reason.clone()))).startup_key("settings"))
}

/// The first `name` or `-name` decides. With neither, `*` or an empty list turns it on.
pub fn is_on(name: &str, selection: &[String]) -> bool {
    match selection.iter().find(|entry| entry.strip_prefix('-').unwrap_or(entry) == name) {
        Some(entry) => entry == name,
        None => selection.is_empty() || selection.iter().any(|entry| entry == "*"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_entry_that_names_a_controller_decides() {
        let cases: [(&[&str], bool, bool); 9] = [
            (&[], true, true),
            (&["*"], true, true),
            (&["*", "-openshift.io/sdn"], false, true),
            (&["-openshift.io/sdn", "*"], false, true),
            (&["openshift.io/sdn", "-openshift.io/sdn"], true, false),
            (&["-openshift.io/sdn", "openshift.io/sdn"], false, false),
            (&["-openshift.io/sdn"], false, false),
            (&["sdn"], false, false),
            (&["openshift.io/*"], false, false),
        ];
        for (selection, sdn, others) in cases {
            let selection: Vec<_> = selection.iter().map(|&entry| entry.to_owned()).collect();
            let on = (is_on("openshift.io/sdn", &selection), is_on("openshift.io/unidling", &selection));
            assert_eq!(on, (sdn, others), "{selection:?}");
        }
    }
}
