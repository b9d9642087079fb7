//! Applications at rest cost nothing.

use std::{env, time::Instant};

use davit_tests::{Cluster, Seen, github::timestamp, until};
use serde_json::json;

use super::{SHA, Site, ago};

/// `DAVIT_TEST_APPLICATIONS` sets how many. With `--nocapture` it prints its figures.
#[test]
fn applications_at_rest_cause_no_write_and_no_call_after_a_restart() {
    let count: usize = env::var("DAVIT_TEST_APPLICATIONS").map_or(200, |count| count.parse().unwrap());
    let mut site = Site::new(Cluster::shared(), "argo-rest");
    let applications = (0..count).map(|number| {
        let mut application = site.application(&format!("shop-{number}"), number % 2 == 0);
        let (status, yesterday) = (&mut application["status"], timestamp(ago(24 * 3600)));
        status["health"]["status"] = "Healthy".into();
        status["operationState"]["phase"] = "Succeeded".into();
        status["operationState"]["startedAt"] = yesterday.as_str().into();
        status["operationState"]["finishedAt"] = yesterday.into();
        application
    });
    site.host.cluster.apply_many(applications);

    site.install(json!({}), json!({"token": {"file": "token"}}));
    site.host.start();
    // In parts, since each wait has a limit.
    for done in (0..=count).step_by(200) {
        until("the records", || site.host.proxy.seen(|seen| seen.path.ends_with("/status")).len() >= done);
    }
    site.host.settle(site.name);
    let records = site.records();
    assert_eq!(records.iter().filter(|record| record["status"]["lastHealthyRevision"] == SHA).count(), count);
    let first_writes = site.host.proxy.seen(Seen::is_write).len();

    assert!(site.host.stop().success());
    site.host.proxy.forget();
    let start = Instant::now();
    site.host.start();
    site.host.settle(site.name);
    let (elapsed, plugin) = (start.elapsed(), site.host.plugin(site.name));
    let controller = &plugin["controllers"][0];
    assert!(controller["reconciles"].as_u64().unwrap() > count as u64, "{plugin}");
    assert_eq!(json!([controller["errors"], controller["delayed"], plugin["skippedWrites"]]), json!([0, 0, 0]));
    // It reads nothing from the server either.
    assert_eq!(site.host.proxy.seen(|seen| !seen.user.is_empty()).len(), 0);
    assert_eq!((site.github.server.connections(), site.records()), (0, records));
    let requests = site.host.proxy.seen(|_| true).len();
    println!(
        "{count} Applications: {first_writes} writes at first; after a restart {requests} requests and {elapsed:.1?}"
    );
}
