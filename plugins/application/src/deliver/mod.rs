//! Works through the outbox, in order for each subject.

mod comment;
mod status;

use std::time::Duration;

use davit_sdk::{Timestamp, event::Event, now, prelude::*};

use crate::{
    github::{Failure, GitHub},
    kinds::{Application, ApplicationHealth},
    ledger::{Item, Ledger, Message},
    settings::{Settings, after},
    stage::Stage,
    subject::Deployment,
};

const FIRST_RETRY: Duration = Duration::from_secs(10);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
/// How long a record that should go is kept for its outbox.
const DRAIN_LIMIT: Duration = Duration::from_secs(600);

pub struct Courier<'a> {
    settings: &'a Settings,
    /// What the events are about.
    application: &'a Application,
}

/// What came of one try at an item.
enum Step {
    Finished,
    /// It has more to do at once.
    Continue,
    /// It did not get through, and is tried again after this long.
    Retry(Duration),
    /// GitHub may not be called before this time. That is no attempt.
    Wait(Timestamp),
    /// Nothing more is sent for its subject.
    Abandon,
}

/// One try at one item.
struct Attempt<'a> {
    settings: &'a Settings,
    github: &'a GitHub<'a>,
    reporter: Reporter<'a>,
    stage: Stage,
}

struct Reporter<'a> {
    application: &'a Application,
    source: &'static str,
}

impl<'a> Courier<'a> {
    pub fn new(settings: &'a Settings, application: &'a Application) -> Self {
        Self { settings, application }
    }

    /// Sends what can be sent now, and returns when to come back: `None` if the outbox is empty.
    pub fn deliver(&self, record: &mut ApplicationHealth, ledger: &mut Ledger) -> Result<Option<Timestamp>> {
        let github = GitHub::new(self.settings, self.application.key());
        let annotated = ledger.deployment.as_ref().map(|annotated| annotated.subject.clone());
        let deadline = ledger.draining_since.map(|since| after(since, DRAIN_LIMIT));
        let (mut waiting, mut position) = (Vec::<(String, Timestamp)>::new(), 0);
        while let Some(item) = ledger.outbox.get_mut(position) {
            let subject = item.message.subject();
            if waiting.iter().any(|(blocked, _)| *blocked == subject) {
                position += 1;
                continue;
            }
            let step = if let Some(why) = self.expiry(item, deadline) {
                self.dropped(item, why);
                Step::Finished
            } else if let Some(time) = item.not_before.filter(|time| *time > now()) {
                Step::Wait(time)
            } else {
                self.attempt(&github, item, annotated.as_ref())
            };
            match step {
                Step::Finished => _ = ledger.outbox.remove(position),
                Step::Continue => {}
                Step::Retry(delay) => {
                    item.attempts = item.attempts.saturating_add(1);
                    item.not_before = Some(after(now(), delay));
                }
                Step::Wait(time) => waiting.push((subject, time)),
                Step::Abandon => ledger.outbox.retain(|item| item.message.subject() != subject),
            }
            // A look at GitHub shows only whether the newest status is ours, so at most one may be unaccounted for.
            record.save(ledger)?;
        }
        let next = waiting.into_iter().map(|(_, time)| time).min();
        Ok(next.map(|next| deadline.filter(|deadline| *deadline > now()).map_or(next, |deadline| deadline.min(next))))
    }

    pub fn dropped(&self, item: &Item, why: &str) {
        let message = format!("{} for {} was not reported: {why}", item.stage, item.message.subject());
        self.reporter(item).warning("NotificationDropped", message);
    }

    fn expiry(&self, item: &Item, deadline: Option<Timestamp>) -> Option<&'static str> {
        if now() > after(item.queued_at, self.settings.give_up_after.0) {
            Some("it is older than `giveUpAfter`")
        } else if item.attempts > 0 && deadline.is_some_and(|deadline| now() >= deadline) {
            Some("its record has been held for 10 minutes")
        } else {
            None
        }
    }

    fn attempt(&self, github: &GitHub, item: &mut Item, annotated: Option<&Deployment>) -> Step {
        let attempt = Attempt { settings: self.settings, github, reporter: self.reporter(item), stage: item.stage };
        let (result, reason) = match &mut item.message {
            Message::Comment(comment) => (attempt.comment(&item.id, comment), comment::ERROR),
            Message::Status(status) => {
                let sync = status::Sync { started_at: item.started_at.parse().ok(), ended_at: item.finished_at };
                (attempt.status(status, &sync, annotated), status::ERROR)
            }
        };
        match result {
            Ok(step) => step,
            Err(Failure::Wait(time)) => Step::Wait(time),
            Err(failure) => {
                attempt.failed(reason, &item.message.subject(), &failure);
                match failure {
                    Failure::Refused { .. } => Step::Finished,
                    _ => Step::Retry((FIRST_RETRY * (1 << item.attempts.min(8))).min(LONGEST_RETRY)),
                }
            }
        }
    }

    fn reporter(&self, item: &Item) -> Reporter<'a> {
        Reporter { application: self.application, source: item.stage.source(item.message.is_comment()) }
    }
}

impl Attempt<'_> {
    fn failed(&self, reason: &str, target: &str, failure: &Failure) {
        self.reporter.warning(reason, format!("cannot report {} for {target}: {failure}", self.stage));
    }
}

impl Reporter<'_> {
    fn normal(&self, reason: &str, message: String) {
        self.event(reason, message).emit();
    }

    fn warning(&self, reason: &str, message: String) {
        self.event(reason, message).warning().emit();
    }

    fn event(&self, reason: &str, message: String) -> Event {
        Event::new(Application::kind(), self.application, reason, message).source(self.source)
    }
}
