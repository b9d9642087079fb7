//! Delivers a comment to the pull requests behind a commit.

use serde::Deserialize;
use serde_json::json;

use super::{Attempt, Step};
use crate::{
    github::Failure,
    ledger::{Comment, Target},
    roots,
    subject::Commit,
    text,
};

pub const ERROR: &str = "CreateCommentError";
/// GitHub lists no more of a pull request's files.
const MAX_FILES: usize = 3000;

#[derive(Deserialize)]
struct Pull {
    number: u64,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    previous_filename: Option<String>,
}

#[derive(Deserialize)]
struct Posted {
    body: Option<String>,
}

impl Attempt<'_> {
    /// Serves the next target.
    pub(super) fn comment(&self, id: &str, comment: &mut Comment) -> Result<Step, Failure> {
        if comment.targets.is_none() {
            comment.targets = Some(self.targets(comment)?);
        }
        let targets = comment.targets.get_or_insert_default();
        if let Some(position) = targets.iter().position(|target| !target.done) {
            let (path, name) = place(&comment.subject, targets[position].pull);
            match self.post_once(&path, &comment.text, &text::marker(id)) {
                Ok(true) => self.reporter.normal("CreatedComment", format!("reported {} on {name}", self.stage)),
                Ok(false) => {}
                Err(failure @ Failure::Refused { .. }) => self.failed(ERROR, &name, &failure),
                Err(wait @ Failure::Wait(_)) => return Err(wait),
                Err(failure) => {
                    // The others go first next time.
                    targets[position..].rotate_left(1);
                    return Err(failure);
                }
            }
            targets[position].done = true;
        }
        Ok(if targets.iter().all(|target| target.done) { Step::Finished } else { Step::Continue })
    }

    fn targets(&self, comment: &Comment) -> Result<Vec<Target>, Failure> {
        let path = format!("{}/pulls", comment.subject.path());
        let pulls = self.github.list::<Pull>(&path);
        let mut targets = vec![];
        for Pull { number } in pulls.collect::<Result<Vec<_>, _>>()? {
            let pull = Some(number);
            match self.is_related(comment, number) {
                Ok(related) => targets.extend(related.then_some(Target { pull, done: false })),
                Err(failure @ Failure::Refused { .. }) => {
                    self.failed(ERROR, &place(&comment.subject, pull).1, &failure);
                    targets.push(Target { pull, done: true });
                }
                Err(failure) => return Err(failure),
            }
        }
        if targets.is_empty() && self.settings.commit_comments {
            targets.push(Target { pull: None, done: false });
        }
        Ok(targets)
    }

    fn is_related(&self, comment: &Comment, number: u64) -> Result<bool, Failure> {
        let path = format!("{}/pulls/{number}/files", comment.subject.repository.path());
        let files = self.github.list::<File>(&path);
        let is_covered = |name: &String| comment.roots.iter().any(|root| roots::covers(root, name));
        for (file, count) in files.zip(1..) {
            let File { filename, previous_filename } = file?;
            if count >= MAX_FILES || is_covered(&filename) || previous_filename.as_ref().is_some_and(is_covered) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `false` if the comment is already there.
    fn post_once(&self, path: &str, text: &str, marker: &str) -> Result<bool, Failure> {
        let turn = self.github.turn()?;
        for posted in self.github.list::<Posted>(path) {
            if posted?.body.is_some_and(|body| body.lines().any(|line| line == marker)) {
                return Ok(false);
            }
        }
        self.github.post(turn, path, &json!({"body": format!("{text}\n{marker}")})).map(|()| true)
    }
}

/// The path of a target's comments, and its name for people.
fn place(commit: &Commit, pull: Option<u64>) -> (String, String) {
    let repository = &commit.repository;
    match pull {
        Some(number) => {
            (format!("{}/issues/{number}/comments", repository.path()), format!("pull request {repository}#{number}"))
        }
        None => (format!("{}/comments", commit.path()), format!("commit {commit}")),
    }
}
