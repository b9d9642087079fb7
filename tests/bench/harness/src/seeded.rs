//! Names, hashes and times that look real, and are the same on every run.

use fastrand::Rng;

const WORDS: [&str; 48] = [
    "account", "admin", "alert", "audit", "auth", "basket", "billing", "booking", "broker", "cache", "catalog", "chat",
    "checkout", "content", "coupon", "device", "email", "event", "export", "feed", "fraud", "gateway", "geo", "image",
    "index", "ingest", "invoice", "ledger", "media", "metric", "notify", "order", "partner", "payment", "price",
    "profile", "quota", "rank", "refund", "report", "review", "route", "search", "session", "shipping", "stock", "tax",
    "video",
];

pub struct Seeded(Rng);

impl Seeded {
    /// The generator for one thing, which does not depend on how many others there are.
    pub fn new(kind: &str, index: usize) -> Self {
        let seed = kind.bytes().fold(index as u64, |seed, byte| Rng::with_seed(seed ^ u64::from(byte)).u64(..));
        Self(Rng::with_seed(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.usize(..limit)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn word(&mut self) -> &'static str {
        self.pick(&WORDS)
    }

    pub fn name(&mut self) -> String {
        format!("{}-{}", self.word(), self.word())
    }

    pub fn hex(&mut self, length: usize) -> String {
        (0..length).map(|_| self.0.digit(16)).collect()
    }

    /// Text in the alphabet of Kubernetes' generated names.
    pub fn suffix(&mut self, length: usize) -> String {
        (0..length).map(|_| char::from(self.pick(b"bcdfghjklmnpqrstvwxz2456789"))).collect()
    }

    pub fn version(&mut self) -> String {
        format!("{}.{}.{}", self.below(5), self.below(40), self.below(20))
    }

    /// A time to the minute, as in `2025-03-14T09:26`.
    pub fn minute(&mut self) -> String {
        format!("2025-{:02}-{:02}T{:02}:{:02}", self.below(12) + 1, self.below(28) + 1, self.below(24), self.below(60))
    }

    /// The name and value of an environment variable.
    pub fn setting(&mut self) -> (String, String) {
        let (ending, value) = match self.below(6) {
            0 => ("URL", format!("http://{}.{}.svc:{}", self.name(), self.word(), 8000 + self.below(1000))),
            1 => ("TIMEOUT", format!("{}ms", 50 * self.below(200))),
            2 => ("ENABLED", self.0.bool().to_string()),
            3 => ("CLIENT_ID", self.hex(32)),
            4 => ("TOPIC", format!("{}.{}.v{}", self.word(), self.word(), self.below(4) + 1)),
            _ => ("LIMIT", self.below(10_000).to_string()),
        };
        (format!("{}_{ending}", self.word().to_uppercase()), value)
    }
}
