//! Values as the YAML that a person would type, for edits to their files.

use serde_json::Value;

/// The longest line that is written where a block can avoid it.
const WIDTH: usize = 120;

/// Text as a scalar: quoted unless no reader could take it for anything else.
pub fn word(text: &str) -> String {
    let keywords = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '$')
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "./-_ $".contains(c))
        && !keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if plain { text.into() } else { Value::from(text).to_string() }
}

/// On one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => word(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| format!("{}: {}", word(name), flow(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// What follows `key:` in a block, where the key starts at column `indent` and the colon ends at `column`.
pub fn after_key(value: &Value, indent: usize, column: usize) -> String {
    let (line, inner) = (flow(value), indent + 2);
    match value {
        _ if column + 1 + line.len() <= WIDTH => format!(" {line}"),
        Value::Array(items) => items.iter().map(|item| format!("\n{:inner$}- {}", "", flow(item))).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (String, &Value)| {
                format!("\n{:inner$}{name}:{}", "", after_key(value, inner, inner + name.len() + 1))
            };
            fields.iter().map(|(name, value)| (word(name), value)).map(field).collect()
        }
        _ => format!(" {line}"),
    }
}
