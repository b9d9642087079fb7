//! One replica's way to the server, which is slow and goes wrong.

use std::{net::IpAddr, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use davit_contract::{Cause, Error, HttpRequest, HttpResponse, Served};
use davit_engine::{Body, Cluster, Outside, Request, Verb, error_from_reply, grant::HttpGrant};
use davit_sim::MemoryCluster;
use fastrand::Rng;
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::time::sleep;

#[derive(Clone, Copy, PartialEq)]
enum Weather {
    Fine,
    /// Requests fail before or after they take effect, and watches break or expire.
    Flaky,
    Lagging,
    /// Watches hang for good.
    Silent,
    /// Only the requests for Leases fail.
    NoLeases,
    CutOff,
}

pub struct Network {
    cluster: Arc<MemoryCluster>,
    state: Arc<Mutex<(Weather, Rng)>>,
}

impl Network {
    pub fn new(cluster: Arc<MemoryCluster>, random: Rng) -> Arc<Self> {
        Arc::new(Self { cluster, state: Arc::new(Mutex::new((Weather::Fine, random))) })
    }

    pub fn change(&self, random: &mut Rng) {
        use Weather::*;
        self.state.lock().0 = random.choice([Flaky, Flaky, Lagging, Lagging, Silent, NoLeases, CutOff]).unwrap();
    }

    pub fn heal(&self) {
        self.state.lock().0 = Weather::Fine;
    }
}

/// The weather, and a number under 100.
fn roll(state: &Mutex<(Weather, Rng)>) -> (Weather, u64) {
    let (weather, random) = &mut *state.lock();
    (*weather, random.u64(..100))
}

#[async_trait]
impl Cluster for Network {
    async fn open(&self, request: &Request<'_>) -> Result<Body, Error> {
        let ((weather, chance), broken) = (roll(&self.state), || Cause::Unavailable.error("the connection broke"));
        sleep(Duration::from_millis(1 + roll(&self.state).1)).await;
        match (weather, chance) {
            (Weather::CutOff, _) | (Weather::Flaky, ..10) => return Err(broken()),
            (Weather::NoLeases, _) if request.kind.plural == "leases" => return Err(broken()),
            (Weather::Flaky, ..15) => return Err(error_from_reply(429, b"")),
            (Weather::Flaky, ..25) if matches!(request.verb, Verb::Watch { .. }) => {
                return Err(error_from_reply(410, b""));
            }
            _ => {}
        }
        let reply = self.cluster.open(request).await;
        sleep(Duration::from_millis(1 + roll(&self.state).1)).await;
        let Verb::Watch { timeout, .. } = request.verb else {
            return if weather == Weather::Flaky && chance >= 85 { Err(broken()) } else { reply };
        };
        let state = self.state.clone();
        let events = reply?.take_until(sleep(timeout)).then(move |event| {
            let rolled = roll(&state);
            async move {
                match rolled {
                    (Weather::CutOff, _) | (Weather::Flaky, ..10) => return Err(broken()),
                    (Weather::Silent, _) => std::future::pending().await,
                    (Weather::Lagging, chance) => sleep(Duration::from_millis(30 * chance)).await,
                    _ => {}
                }
                event
            }
        });
        Ok(events.boxed())
    }

    async fn kinds(&self, api_version: &str) -> Result<Vec<Served>, Error> {
        self.cluster.kinds(api_version).await
    }

    async fn versions(&self, group: &str) -> Result<Vec<String>, Error> {
        self.cluster.versions(group).await
    }
}

#[async_trait]
impl Outside for Network {
    async fn http(&self, _: HttpRequest, _: &HttpGrant) -> Result<HttpResponse, Error> {
        unreachable!("nothing is granted")
    }

    async fn resolve(&self, _: &str) -> Result<Vec<IpAddr>, Error> {
        unreachable!("nothing is granted")
    }

    async fn read_file(&self, _: &Path) -> Result<Vec<u8>, Error> {
        unreachable!("nothing is granted")
    }

    fn variable(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    /// Leases must not depend on the clocks' agreeing.
    fn now(&self) -> Duration {
        Duration::from_secs((1 << 30) + 1000 * roll(&self.state).1)
    }

    fn random(&self, _: &mut [u8]) -> Result<(), Error> {
        Ok(())
    }
}
