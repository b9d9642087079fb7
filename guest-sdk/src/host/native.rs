//! The imports in a native test, with the signatures that they have in a component.

use std::cell::RefCell;

use davit_contract::*;

thread_local! {
    static HOST: RefCell<Option<Asker>> = const { RefCell::new(None) };
}

pub(crate) fn connect(host: Asker) {
    HOST.set(Some(host));
}

fn ask<T: TryFrom<Answer>>(ask: Ask) -> Result<T, Error> {
    let answer = HOST.with_borrow_mut(|host| {
        host.as_mut().expect("this calls the host, so in a test it must run under `davit_sim::Sim`")(ask)
    });
    Ok(answer?.try_into().ok().expect("the host gives the kind of answer that was asked for"))
}

/// For imports that have no way to return an error, and trap.
fn demand<T: TryFrom<Answer>>(question: Ask) -> T {
    ask(question).unwrap_or_else(|error| panic!("{}", error.message))
}

/// For imports that may be dropped.
fn tell(question: Ask) {
    _ = ask::<()>(question);
}

pub(crate) mod cluster {
    use super::*;

    pub fn get(target: &Target, read: Read) -> Result<Vec<u8>, Error> {
        ask(Ask::Get(target.clone(), read))
    }

    pub fn list(query: &Query, read: Read) -> Result<Page, Error> {
        ask(Ask::List(query.clone(), read))
    }

    pub fn write(target: &Target, operation: Operation, body: &[u8], manager: Option<&str>) -> Result<Vec<u8>, Error> {
        ask(Ask::Write(Write {
            target: target.clone(),
            operation,
            body: body.into(),
            manager: manager.map(Into::into),
        }))
    }

    pub fn discover(group: &str) -> Result<Vec<Served>, Error> {
        ask(Ask::Discover(group.into()))
    }

    pub fn emit(event: &Event) {
        tell(Ask::Emit(event.clone()));
    }

    pub fn watch_metadata(kind: &Kind, key: &str) -> Result<(), Error> {
        ask(Ask::WatchMetadata(kind.clone(), key.into()))
    }
}

pub(crate) mod runtime {
    use super::*;

    pub fn name() -> String {
        String::from_utf8_lossy(&demand::<Vec<u8>>(Ask::Name)).into()
    }

    pub fn settings() -> Vec<u8> {
        demand(Ask::Settings)
    }

    pub fn enqueue(controller: &str, keys: &[String]) -> Result<(), Error> {
        ask(Ask::Enqueue(controller.into(), keys.into()))
    }

    pub fn log(level: Level, message: &str, fields: &[(String, String)]) {
        tell(Ask::Log(level, message.into(), fields.into()));
    }

    pub fn set_status(line: &str) {
        tell(Ask::SetStatus(line.into()));
    }

    pub fn now() -> u64 {
        demand(Ask::Now)
    }

    pub fn random(length: u32) -> Vec<u8> {
        demand(Ask::Random(length))
    }
}

pub(crate) mod memo {
    use super::*;

    pub fn get(key: &str) -> Option<Vec<u8>> {
        demand(Ask::MemoGet(key.into()))
    }

    pub fn set(key: &str, value: Option<&[u8]>) -> Result<(), Error> {
        ask(Ask::MemoSet(key.into(), value.map(Into::into)))
    }

    pub fn swap(key: &str, expected: Option<&[u8]>, value: Option<&[u8]>) -> Result<bool, Error> {
        ask(Ask::MemoSwap(key.into(), expected.map(Into::into), value.map(Into::into)))
    }
}

pub(crate) mod outside {
    use super::*;

    pub fn secret(name: &str) -> Result<Vec<u8>, Error> {
        ask(Ask::Secret(name.into()))
    }

    pub fn http(request: &HttpRequest) -> Result<HttpResponse, Error> {
        ask(Ask::Http(request.clone()))
    }

    pub fn resolve(host: &str) -> Result<Vec<String>, Error> {
        ask(Ask::Resolve(host.into()))
    }
}
