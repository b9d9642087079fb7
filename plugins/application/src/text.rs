//! What comments and statuses say.

use davit_sdk::Key;

use crate::{
    kinds::Application,
    stage::{Stage, State},
};

const LONGEST_DETAILS: usize = 4000;
/// In characters. GitHub refuses more.
const LONGEST_DESCRIPTION: usize = 140;

/// The line by which a comment is known again.
pub fn marker(id: &str) -> String {
    format!("<!-- application-notification:{id} -->")
}

/// A comment in Markdown, without its marker.
pub fn comment(stage: Stage, application: &Application, link: Option<&str>, sha: &str) -> String {
    let name = &application.metadata.name;
    let name = match link {
        Some(link) => format!("[`{name}`]({})", link.replace('(', "%28").replace(')', "%29").replace('\\', "%5C")),
        None => format!("`{name}`"),
    };
    let heading = if stage.state() == State::Failure { "## " } else { "" };
    let mut text = format!("{heading}{}: {name} at {sha}\n", headline(stage));
    let details = details(stage, application, &["SyncFailed", "PruneSkipped"]).join("\n");
    let shown = cut(&details, LONGEST_DETAILS);
    if !shown.is_empty() {
        text.push('\n');
        // Indented code has no fence for a message to close.
        shown.lines().for_each(|line| text.extend(["    ", line, "\n"]));
    }
    if shown.len() < details.len() {
        text += "\nThe rest is cut off. Argo CD shows all of it.\n";
    }
    text
}

pub fn description(stage: Stage, application: &Application) -> String {
    let text = match details(stage, application, &["SyncFailed"]).join("; ") {
        details if details.is_empty() => headline(stage).into(),
        details => format!("{}: {details}", headline(stage)),
    };
    // GitHub is known to refuse characters of four bytes in the descriptions of commit statuses and labels.
    let characters = text.chars().map(|c| if c.len_utf8() == 4 { char::REPLACEMENT_CHARACTER } else { c });
    match text.chars().nth(LONGEST_DESCRIPTION) {
        Some(_) => characters.take(LONGEST_DESCRIPTION - 1).chain(['…']).collect(),
        None => characters.collect(),
    }
}

pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn headline(stage: Stage) -> &'static str {
    match stage {
        Stage::Running => "Sync started",
        Stage::Succeeded => "Sync succeeded",
        Stage::Failed => "Sync failed",
        Stage::Error => "Sync hit an error",
        Stage::Healthy => "Healthy",
        Stage::Degraded => "Degraded",
        Stage::Missing | Stage::Deleting => "",
    }
}

/// What went wrong, one line each. `results` are the results of a sync that count.
fn details(stage: Stage, application: &Application, results: &[&str]) -> Vec<String> {
    let line = |status: &str, namespace: &str, name: &str, message: &str| {
        let separator = if message.is_empty() { "" } else { ": " };
        format!("{status} {}{separator}{message}", Key::new(namespace, name))
    };
    let (lines, summary): (Vec<_>, _) = match (stage, application.operation()) {
        (Stage::Failed | Stage::Error, Some(operation)) => {
            let failed = operation.sync_result.resources.iter().filter(|it| results.contains(&&*it.status));
            (failed.map(|it| line(&it.status, &it.namespace, &it.name, &it.message)).collect(), &operation.message)
        }
        (Stage::Degraded, _) => {
            let status = &application.status;
            let ill = status.resources.iter().filter(|it| matches!(&*it.health.status, "Degraded" | "Missing"));
            let lines = ill.map(|it| line(&it.health.status, &it.namespace, &it.name, &it.health.message));
            (lines.collect(), &status.health.message)
        }
        _ => return vec![],
    };
    let lines = if lines.is_empty() { vec![summary.clone()] } else { lines };
    lines.iter().map(|line| one_line(line)).filter(|line| !line.is_empty()).collect()
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_message_stays_code_and_within_the_limits() {
        let pieces =
            ["\n", "\r", "\u{2028}", "```", "@team", "日本語", "🔥", " ", "<!-- x -->", "aaaaaaaaaaaaaaaaaaaa"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut application = Application::default();
            let length = 1 << random.usize(..12);
            let message = (0..length).map(|_| pieces[random.usize(..pieces.len())]);
            application.status.health.message = message.collect();

            let text = comment(Stage::Degraded, &application, None, "abc");
            let mut lines = text.split(['\n', '\r']).skip(1).filter(|line| !line.is_empty());
            assert!(lines.all(|line| line.starts_with("    ") || line.starts_with("The rest is cut off")), "{text}");
            let whole = one_line(&application.status.health.message);
            assert_eq!(text.contains("cut off"), whole.len() > LONGEST_DETAILS);
            assert!(text.len() < LONGEST_DETAILS + 100);

            let description = description(Stage::Degraded, &application);
            assert!(description.encode_utf16().count() <= LONGEST_DESCRIPTION, "{description}");
        }
    }

    #[test]
    fn a_link_cannot_be_closed_early() {
        let text = comment(Stage::Running, &Application::default(), Some("https://a.test/)@team("), "abc");
        assert_eq!(text, "Sync started: [``](https://a.test/%29@team%28) at abc\n");
    }
}
