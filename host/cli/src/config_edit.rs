//! Adds grants to a plugin's file as lines of text, so that everything else in it stays as it was typed.

use std::ops::Range;

use anyhow::{Result, ensure};
use davit_engine::{
    config::Config,
    grant::{Missing, Rule},
    yaml,
};
use serde_json::Value;

use crate::yaml_text::word;

/// `text`, from which `config` was parsed, with `missing` added.
pub fn add(text: &str, config: &Config, missing: &Missing) -> Result<String> {
    let (bom, body) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    let parsed = yaml::document(&config.file, text)?.unwrap_or_default();
    let mut lines = Lines { lines: body.lines().map(String::from).collect(), parsed };
    let item = |text: String| format!("- {text}");
    let additions = [
        (&["grants", "rules"][..], missing.rules.iter().map(rule).map(item).collect()),
        (&["grants", "http"], missing.http.iter().map(|origin| item(word(&origin.to_string()))).collect()),
        (&["grants", "dns"], missing.dns.iter().map(|host| item(word(host))).collect()),
        (&["limits"], missing.limits().map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>()),
    ];
    additions.iter().filter(|(_, new)| !new.is_empty()).for_each(|(path, new)| lines.append(path, new));

    let ending = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = [bom, &lines.lines.join(ending), ending].concat();
    let mut expected = config.clone();
    missing.add_to(&mut expected);
    let by_hand =
        additions.iter().flat_map(|(path, new)| new.iter().map(|line| format!("\n  under {}: {line}", path.join("."))));
    ensure!(
        Config::parse(&config.file, &edited).is_ok_and(|config| config == expected),
        "{} is laid out in a way that cannot be added to safely, and is unchanged. Add by hand:{}",
        config.file.display(),
        by_hand.collect::<String>(),
    );
    Ok(edited)
}

fn rule(rule: &Rule) -> String {
    let lists = [
        ("apiGroups", &rule.api_groups),
        ("resources", &rule.resources),
        ("verbs", &rule.verbs),
        ("resourceNames", &rule.resource_names),
    ];
    let lists = lists.into_iter().chain(rule.namespaces.iter().map(|namespaces| ("namespaces", namespaces)));
    let list = |(key, words): (&str, &Vec<String>)| {
        format!("{key}: [{}]", words.iter().map(|text| word(text)).collect::<Vec<_>>().join(", "))
    };
    format!("{{{}}}", lists.filter(|(_, words)| !words.is_empty()).map(list).collect::<Vec<_>>().join(", "))
}

struct Lines {
    lines: Vec<String>,
    parsed: Value,
}

impl Lines {
    /// Adds lines at the end of the block under a path of keys, making the keys if need be.
    fn append(&mut self, path: &[&str], new: &[String]) {
        let mut value = self.parsed.clone();
        let first = self.lines.iter().position(|line| is_content(line));
        let mut block = first.map_or(self.lines.len()..self.lines.len(), |first| first..self.end_of_document());
        if self.lines.get(block.start).is_some_and(|line| line.trim_start().starts_with('{')) {
            block = self.replace(block, "", &value);
        }
        let mut indent = self.indent_of(&block).unwrap_or_default();
        for key in path {
            value = value[key].take();
            let is_key = |line: &str| {
                line.strip_prefix(&indent).is_some_and(|rest| {
                    rest.split(':').next().is_some_and(|name| name.trim_matches(['"', '\'']) == *key)
                })
            };
            let at = block.clone().find(|&at| is_key(&self.lines[at])).unwrap_or_else(|| {
                self.lines.insert(block.end, format!("{indent}{key}:"));
                block.end += 1;
                block.end - 1
            });
            // A list may sit at its key's own depth.
            let is_inside =
                |line: &str| line.strip_prefix(&indent).is_some_and(|rest| rest.starts_with([' ', '-', ']', '}']));
            let outside = (at + 1..block.end).find(|&at| is_content(&self.lines[at]) && !is_inside(&self.lines[at]));
            let end = (at + 1..outside.unwrap_or(block.end))
                .rfind(|&at| is_content(&self.lines[at]))
                .map_or(at + 1, |last| last + 1);
            block = at + 1..end;

            let line = self.lines[at].clone();
            let (code, comment) = line.split_at(line.find(" #").unwrap_or(line.len()));
            if code.split_once(':').is_some_and(|(_, inline)| !inline.trim().is_empty()) {
                self.lines[at] = format!("{indent}{key}:{comment}");
                block = self.replace(block, &format!("{indent}  "), &value);
            }
            indent = self.indent_of(&block).unwrap_or(format!("{indent}  "));
        }
        self.lines.splice(block.end..block.end, new.iter().map(|line| format!("{indent}{line}")));
    }

    /// Rewrites a value in braces or brackets as a block, one entry a line. Comment lines in it go first.
    fn replace(&mut self, block: Range<usize>, indent: &str, value: &Value) -> Range<usize> {
        let mut new: Vec<_> = self.lines[block.clone()].iter().filter(|line| !is_content(line)).cloned().collect();
        new.extend(value.as_array().into_iter().flatten().map(|item| format!("{indent}- {item}")));
        new.extend(value.as_object().into_iter().flatten().map(|(key, value)| format!("{indent}{key}: {value}")));
        let end = block.start + new.len();
        self.lines.splice(block.clone(), new);
        block.start..end
    }

    fn indent_of(&self, block: &Range<usize>) -> Option<String> {
        let line = self.lines[block.clone()].iter().find(|line| is_content(line))?;
        Some(line[..line.len() - line.trim_start().len()].into())
    }

    /// Past the last content, and the comments that follow it: in a block of text they are content too.
    fn end_of_document(&self) -> usize {
        let last = self.lines.iter().rposition(|line| is_content(line)).unwrap_or_default();
        (last..self.lines.len()).find(|&at| is_marker(&self.lines[at])).unwrap_or(self.lines.len())
    }
}

fn is_marker(line: &str) -> bool {
    line.starts_with("---") || line.starts_with("...") || line.starts_with('%')
}

fn is_content(line: &str) -> bool {
    !is_marker(line) && line.trim_start().chars().next().is_some_and(|first| first != '#')
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const NEW: &str = r#"- {apiGroups: [""], resources: [pods], verbs: [get], namespaces: ["no"]}"#;
    const OLD: &str = "- {apiGroups: [a], resources: [b], verbs: [c]}";

    fn granted(text: &str) -> Result<String> {
        let rules = yaml::document(Path::new(""), NEW).unwrap().unwrap();
        add(text, &Config::parse(Path::new("p.yaml"), text).unwrap(), &Missing { rules, ..Missing::default() })
    }

    #[test]
    fn a_rule_is_added_and_the_rest_stays_as_typed() {
        for (before, after) in [
            ("", "grants:\n  rules:\n    NEW\n"),
            ("# only a comment", "# only a comment\ngrants:\n  rules:\n    NEW\n"),
            ("\u{feff}paused: false # a\r\n", "\u{feff}paused: false # a\r\ngrants:\r\n  rules:\r\n    NEW\r\n"),
            (
                "---\nsettings:\n  a: |\n    # text\n---\n",
                "---\nsettings:\n  a: |\n    # text\ngrants:\n  rules:\n    NEW\n---\n",
            ),
            ("grants: {} # none\n\n# b\npaused: false\n", "grants: # none\n  rules:\n    NEW\n\n# b\npaused: false\n"),
            (
                "grants:\n    rules:\n    # why\n    OLD\n    dns: []\n",
                "grants:\n    rules:\n    # why\n    OLD\n    NEW\n    dns: []\n",
            ),
            ("settings:\n  grants: 1\ngrants:\n  rules: []\n", "settings:\n  grants: 1\ngrants:\n  rules:\n    NEW\n"),
            ("{\"paused\": false}", "paused: false\ngrants:\n  rules:\n    NEW\n"),
            ("grants: {dns: [a]}\n", "grants:\n  dns: [\"a\"]\n  rules:\n    NEW\n"),
        ] {
            assert_eq!(
                granted(&before.replace("OLD", OLD)).unwrap(),
                after.replace("OLD", OLD).replace("NEW", NEW),
                "{before}"
            );
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_keeps_its_comments() {
        let file = format!(
            "# one\nsettings:\n  a: |\n    b\ngrants:\n  rules:\n    {OLD}\n  dns: [a] # two\nlimits: {{cpu: 1s}}\n"
        );
        crate::fuzz::fuzz(&[&file], |text| {
            let edited = Config::parse("p.yaml".as_ref(), text).ok().and_then(|_| granted(text).ok());
            edited.inspect(|edited| assert!(edited.contains("# one") || !text.starts_with("# one"))).is_some()
        });
    }

    #[test]
    fn an_edit_that_would_change_anything_else_is_refused() {
        let error = granted("grants:\n  rules: &all []\nsettings:\n  a: *all\n").unwrap_err().to_string();
        assert!(error.contains("is unchanged") && error.contains(NEW), "{error}");
    }
}
