//! Where each value of a YAML text stands.

use std::ops::Range;

use anyhow::Result;
use serde_saphyr::granit_parser::{Event, Parser, StructureStyle};

pub struct Node {
    /// In bytes. A block ends with its last value.
    pub place: Range<usize>,
    pub line: usize,
    pub column: usize,
    /// A scalar's text.
    pub text: String,
    pub is_map: bool,
    pub is_block: bool,
    /// A list's items, or a map's keys and values in turn.
    pub parts: Vec<Node>,
}

impl Node {
    pub fn pairs(&self) -> impl Iterator<Item = (&Self, &Self)> {
        self.parts.chunks_exact(2).filter(|_| self.is_map).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn entry(&self, name: &str) -> Option<(&Self, &Self)> {
        self.pairs().find(|(key, _)| key.text == name)
    }
}

/// The documents that are maps.
pub fn documents(text: &str) -> Result<Vec<Node>> {
    let (mut open, mut documents) = (Vec::<Node>::new(), vec![]);
    for event in Parser::new_from_str(text) {
        let (event, span) = event?;
        let Range { start, end } = span.byte_range().unwrap_or_default();
        let (place, line, column) =
            (start..start + text[start..end].trim_end().len(), span.start.line(), span.start.col());
        let mut node = Node { place, line, column, text: String::new(), is_map: false, is_block: false, parts: vec![] };
        match event {
            Event::MappingStart(style, ..) | Event::SequenceStart(style, ..) => {
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(Node { is_map, is_block: style == StructureStyle::Block, ..node });
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                let Some(closed) = open.pop() else { continue };
                let last = closed.parts.iter().rev().find(|part| !part.place.is_empty());
                let end = last.filter(|_| closed.is_block).map_or(start + 1, |last| last.place.end);
                node = Node { place: closed.place.start..end, ..closed };
            }
            Event::Scalar(scalar, ..) => node.text = scalar.into(),
            Event::Alias(_) => {}
            _ => continue,
        }
        match open.last_mut() {
            Some(parent) => parent.parts.push(node),
            None => documents.extend(Some(node).filter(|node| node.is_map)),
        }
    }
    Ok(documents)
}
