//! The one place where YAML is read. JSON is YAML too.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

/// The largest file that is read, and how deeply it may nest.
const MAX_BYTES: usize = 256 << 20;
const MAX_DEPTH: usize = 128;

/// A fault in a file, with its place. It never quotes the file, which may hold secrets.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {message}", file.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    pub file: PathBuf,
    pub line: Option<u64>,
    pub message: String,
}

/// The documents of `text` that are not empty.
pub fn documents<T: DeserializeOwned>(file: &Path, text: &str) -> Result<Vec<T>, Error> {
    let fault = |line, message| Error { file: file.into(), line, message };
    if text.len() > MAX_BYTES {
        return Err(fault(None, format!("larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    // These grow with the text, so that only aliases can reach them.
    let room = text.len() + 1_000_000;
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: true,
        // As kubectl reads `defaultMode: 0644`.
        legacy_octal_numbers: true,
        budget: serde_saphyr::budget! {
            max_events: 2 * room,
            max_nodes: room,
            max_documents: room,
            max_total_scalar_bytes: room + (64 << 20),
            max_depth: MAX_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        let line = error.location().map(|location| location.line());
        let typed = line.and_then(|line| text.lines().nth((line as usize).checked_sub(1)?)).unwrap_or_default();
        let hint =
            if typed.contains('\u{a0}') { "; the line has a no-break space where YAML needs a plain one" } else { "" };
        fault(line, format!("{message}{hint}"))
    })
}

/// The one document of `text`, or `None` if it is empty.
pub fn document<T: DeserializeOwned>(file: &Path, text: &str) -> Result<Option<T>, Error> {
    let mut documents = documents(file, text)?;
    if documents.len() > 1 {
        let message = format!("has {} documents where one is expected; remove the `---` between them", documents.len());
        return Err(Error { file: file.into(), line: None, message });
    }
    Ok(documents.pop())
}
