//! The contract's functions as values, so that one piece of code can check, record or forward any of them.

use crate::{
    About, Description, Error, Event, HttpRequest, HttpResponse, Kind, Level, Operation, Outcome, Page, Query, Read,
    Served, Target,
};

/// A call of one of a plugin's exports.
#[derive(Clone, Copy, Debug)]
pub enum Task<'a> {
    Identify,
    Describe { settings: &'a [u8] },
    Reconcile { controller: &'a str, key: &'a str },
    MapKeys { controller: &'a str, watch: u32, object: &'a [u8] },
    IndexValues { controller: &'a str, index: &'a str, object: &'a [u8] },
}

/// What a [`Task`] returns.
#[derive(Clone, Debug)]
pub enum Returned {
    About(About),
    Description(Result<Description, String>),
    Outcome(Outcome),
    Strings(Result<Vec<String>, String>),
}

/// A call of one of the host's imports.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Ask {
    Get(Target, Read),
    List(Query, Read),
    Write(Write),
    Discover(String),
    Emit(Event),
    WatchMetadata(Kind, String),
    Name,
    Settings,
    Enqueue(String, Vec<String>),
    Log(Level, String, Vec<(String, String)>),
    SetStatus(String),
    Now,
    Random(u32),
    MemoGet(String),
    MemoSet(String, Option<Vec<u8>>),
    MemoSwap(String, Option<Vec<u8>>, Option<Vec<u8>>),
    Secret(String),
    Http(HttpRequest),
    Resolve(String),
}

/// The host, as a plugin that is compiled into a test sees it.
pub type Asker = Box<dyn FnMut(Ask) -> Result<Answer, Error>>;

/// A plugin that is compiled into a test. Each call of `run` needs a thread of its own.
#[derive(Clone, Copy)]
pub struct Native {
    pub name: &'static str,
    pub run: fn(Task, Asker) -> Returned,
}

/// The arguments of `cluster.write`.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Write {
    pub target: Target,
    pub operation: Operation,
    pub body: Vec<u8>,
    pub manager: Option<String>,
}

macro_rules! answers {
    ($($variant:ident($type:ty),)+) => {
        /// What an [`Ask`] returns when it succeeds.
        #[derive(Clone, Debug, PartialEq, Hash)]
        pub enum Answer {
            $($variant($type),)+
        }

        $(
            impl From<$type> for Answer {
                fn from(value: $type) -> Self {
                    Self::$variant(value)
                }
            }

            impl TryFrom<Answer> for $type {
                type Error = Answer;

                fn try_from(answer: Answer) -> Result<Self, Answer> {
                    match answer {
                        Answer::$variant(value) => Ok(value),
                        other => Err(other),
                    }
                }
            }
        )+
    };
}

answers! {
    Nothing(()),
    Bool(bool),
    Number(u64),
    Bytes(Vec<u8>),
    MaybeBytes(Option<Vec<u8>>),
    Strings(Vec<String>),
    Page(Page),
    Served(Vec<Served>),
    Http(HttpResponse),
}
