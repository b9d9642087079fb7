//! What one reconcile asked of the host, as lines for `davit explain`.

use std::fmt::{self, Write as _};

use davit_contract::{Answer, Ask, Cause, Error, Kind, Operation, Target};

use super::{Call, Purpose};
use crate::printable;

/// Past this many bytes, steps are only counted.
const ROOM: usize = 4096;

#[derive(Default)]
pub(super) struct Trace {
    text: String,
    /// The last line has yet to get its result.
    open: bool,
    left_out: usize,
    wrote: bool,
}

impl Trace {
    /// Opens a line if this is something that a person would look for.
    fn begin(&mut self, ask: &Ask) {
        let (verb, target) = match ask {
            Ask::Get(target, _) => ("get", Some(target)),
            Ask::Write(write) => (verb(write.operation), Some(&write.target)),
            Ask::List(..) => ("list", None),
            Ask::Emit(_) => ("event", None),
            Ask::Http(_) => ("http", None),
            Ask::Enqueue(..) => ("enqueue", None),
            _ => return,
        };
        self.open = self.text.len() < ROOM;
        if !self.open {
            return self.left_out += 1;
        }
        self.text.reserve(96);
        self.text += verb;
        match (target, ask) {
            (Some(Target { kind, namespace, name, subresource }), _) => {
                self.place(kind, namespace);
                self.part(if namespace.is_empty() { " " } else { "/" }, name);
                self.part(" ", subresource);
            }
            (_, Ask::List(query, _)) => {
                self.place(&query.kind, &query.namespace);
                [&query.labels, &query.fields].into_iter().for_each(|selector| self.part(" ", selector));
                query.index.iter().for_each(|(index, _)| self.part(" by index ", index));
            }
            (_, Ask::Emit(event)) => self.part(" ", &event.reason),
            (_, Ask::Http(request)) => {
                self.part(" ", &request.method);
                self.part(" ", &super::outside::without_credentials(&request.url));
            }
            (_, Ask::Enqueue(controller, keys)) => self.part(&format!(" {} keys for ", keys.len()), controller),
            _ => {}
        }
    }

    fn place(&mut self, kind: &Kind, namespace: &str) {
        self.part(" ", &kind.name);
        self.part(" ", namespace);
    }

    fn part(&mut self, before: &str, text: &str) {
        let text = &text[..text.floor_char_boundary(300)];
        if !text.is_empty() {
            self.text += before;
            if text.bytes().all(|byte| byte >= b' ') { self.text += text } else { self.text += &printable(text) }
        }
    }
}

fn verb(operation: Operation) -> &'static str {
    if let Operation::Apply(_) = operation { "apply" } else { super::write::verb(operation) }
}

fn words(cause: Cause) -> &'static str {
    match cause {
        Cause::NotFound => "not found",
        Cause::NotServed => "not served",
        Cause::AlreadyExists => "exists already",
        Cause::Conflict => "conflict",
        Cause::Denied => "not granted",
        Cause::Forbidden => "forbidden",
        Cause::Invalid => "invalid",
        Cause::Expired => "expired",
        Cause::OverLimit => "over a limit",
        Cause::Unavailable => "no answer",
    }
}

impl Call {
    pub(super) fn trace_ask(&self, ask: &Ask) {
        if self.purpose == Purpose::Reconcile {
            self.trace.lock().begin(ask);
        }
    }

    /// Adds to the line of what is being asked.
    pub(super) fn note(&self, detail: fmt::Arguments) {
        let mut trace = self.trace.lock();
        if trace.open {
            _ = write!(trace.text, ", {detail}");
        }
    }

    pub(super) fn note_write(&self) {
        self.trace.lock().wrote = true;
    }

    pub(super) fn trace_answer(&self, answer: &Result<Answer, Error>) {
        match answer {
            Ok(Answer::Page(page)) => self.note(format_args!("{} objects", page.items.len())),
            Ok(Answer::Http(response)) => self.note(format_args!("{}", response.status)),
            Ok(_) => {}
            // The cause alone: a message may quote a secret, and what a reconcile fails with is kept anyway.
            Err(error) => self.note(format_args!("{}", words(error.cause))),
        }
        let mut trace = self.trace.lock();
        if std::mem::take(&mut trace.open) {
            trace.text.push('\n');
        }
    }

    /// Its steps, and whether it sent a write.
    pub fn take_trace(&self) -> (Box<str>, bool) {
        let Trace { mut text, left_out, wrote, .. } = std::mem::take(&mut *self.trace.lock());
        if left_out > 0 {
            _ = write!(text, "and {left_out} more");
        }
        (text.as_str().into(), wrote)
    }
}
