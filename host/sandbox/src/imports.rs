//! The contract's imports. Each becomes an [`Ask`] of the engine, which alone decides what is allowed.

use davit_contract::{Answer, Ask, HttpResponse, Page, Served, Write};
use wasmtime::{Result, format_err};

use crate::{
    bindings::{cluster, declarations, memo, outside, runtime, types},
    convert::rarely,
    state::State,
};

/// The outer error is a trap; the inner one is for the guest.
type Fallible<T> = Result<std::result::Result<T, types::Error>>;

impl State {
    async fn ask<T: TryFrom<Answer>>(&mut self, ask: Ask) -> Fallible<T> {
        let host = self.host.as_ref().ok_or_else(|| format_err!("an import was called outside a call"))?;
        match host.ask(ask).await {
            Ok(answer) => {
                T::try_from(answer).map(Ok).map_err(|_| format_err!("the host gave the wrong kind of answer"))
            }
            Err(error) => Ok(Err(error.into())),
        }
    }

    /// For imports that have no way to return an error.
    async fn demand<T: TryFrom<Answer>>(&mut self, ask: Ask) -> Result<T> {
        self.ask(ask).await?.map_err(|error| format_err!("{}", error.message))
    }

    /// For imports that may be dropped.
    async fn tell(&mut self, ask: Ask) -> Result<()> {
        self.ask::<()>(ask).await.map(drop)
    }
}

impl types::Host for State {}

impl declarations::Host for State {}

impl cluster::Host for State {
    async fn get(&mut self, target: cluster::Target, read: cluster::Read) -> Fallible<Vec<u8>> {
        self.ask(Ask::Get(target.into(), read.into())).await
    }

    async fn list(&mut self, query: cluster::Query, read: cluster::Read) -> Fallible<cluster::Page> {
        Ok(self.ask::<Page>(Ask::List(query.into(), read.into())).await?.map(Into::into))
    }

    async fn write(
        &mut self,
        target: cluster::Target,
        operation: cluster::Operation,
        body: Vec<u8>,
        manager: Option<String>,
    ) -> Fallible<Vec<u8>> {
        self.ask(Ask::Write(Write { target: target.into(), operation: operation.into(), body, manager })).await
    }

    async fn discover(&mut self, group: String) -> Fallible<Vec<cluster::Served>> {
        match self.ask::<Vec<Served>>(Ask::Discover(group)).await? {
            Ok(kinds) => rarely(kinds).map(Ok),
            Err(error) => Ok(Err(error)),
        }
    }

    async fn emit(&mut self, event: cluster::Event) -> Result<()> {
        self.tell(Ask::Emit(event.into())).await
    }

    async fn watch_metadata(&mut self, kind: types::Kind, key: String) -> Fallible<()> {
        self.ask(Ask::WatchMetadata(kind.into(), key)).await
    }
}

impl runtime::Host for State {
    async fn name(&mut self) -> Result<String> {
        Ok(String::from_utf8(self.demand(Ask::Name).await?)?)
    }

    async fn settings(&mut self) -> Result<Vec<u8>> {
        self.demand(Ask::Settings).await
    }

    async fn enqueue(&mut self, controller: String, keys: Vec<String>) -> Fallible<()> {
        self.ask(Ask::Enqueue(controller, keys)).await
    }

    async fn log(&mut self, level: runtime::Level, message: String, fields: Vec<(String, String)>) -> Result<()> {
        self.tell(Ask::Log(level.into(), message, fields)).await
    }

    async fn set_status(&mut self, line: String) -> Result<()> {
        self.tell(Ask::SetStatus(line)).await
    }

    async fn last_words(&mut self, message: String) -> Result<()> {
        self.last_words = Some(message);
        Ok(())
    }

    async fn now(&mut self) -> Result<u64> {
        self.demand(Ask::Now).await
    }

    async fn random(&mut self, length: u32) -> Result<Vec<u8>> {
        self.demand(Ask::Random(length)).await
    }
}

impl memo::Host for State {
    async fn get(&mut self, key: String) -> Result<Option<Vec<u8>>> {
        self.demand(Ask::MemoGet(key)).await
    }

    async fn set(&mut self, key: String, value: Option<Vec<u8>>) -> Fallible<()> {
        self.ask(Ask::MemoSet(key, value)).await
    }

    async fn swap(&mut self, key: String, expected: Option<Vec<u8>>, value: Option<Vec<u8>>) -> Fallible<bool> {
        self.ask(Ask::MemoSwap(key, expected, value)).await
    }
}

impl outside::Host for State {
    async fn secret(&mut self, name: String) -> Fallible<Vec<u8>> {
        self.ask(Ask::Secret(name)).await
    }

    async fn http(&mut self, request: outside::Request) -> Fallible<outside::Response> {
        Ok(self.ask::<HttpResponse>(Ask::Http(request.into())).await?.map(Into::into))
    }

    async fn resolve(&mut self, host: String) -> Fallible<Vec<String>> {
        self.ask(Ask::Resolve(host)).await
    }
}
