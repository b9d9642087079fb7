//! Nothing is lost or repeated, and GitHub's rules are kept.

use std::time::Duration;

use davit_tests::{Fault, becomes, until};
use http::Method;
use serde_json::json;

use super::{SHA, Site};

#[test]
fn a_sync_is_reported_from_start_to_deletion_and_the_application_is_never_written() {
    let site = Site::start("argo-life");
    site.begin_sync("shop", true);
    site.expect(&["Sync started"], &["queued"]);
    site.end_sync("shop", "Succeeded", "Healthy");
    site.expect(&["Sync started", "Sync succeeded", "Healthy"], &["queued", "in_progress", "success"]);
    assert_eq!(site.records()[0]["status"]["lastHealthyRevision"], SHA);

    site.host.cluster.delete(&site.path("shop"));
    until("the record to go", || site.records().is_empty());
    assert_eq!(site.states(), ["queued", "in_progress", "success", "inactive"]);
    assert_eq!(site.github.refusals(), [0; 0]);
    assert_eq!(site.host.proxy.seen(|seen| seen.is_write() && seen.path.contains("argoproj.io")).len(), 0);
}

#[test]
fn a_host_killed_between_a_post_and_the_save_repeats_nothing() {
    let mut site = Site::start("argo-killed");
    // The marker will be on the second page.
    (0..120).for_each(|_| site.github.add_comment("acme/infra", 41, "Looks good"));
    // The record is created with its first notification, and every later save fails.
    let is_save = |seen: &davit_tests::Seen| seen.method == Method::PATCH && seen.path.contains("applicationhealths");
    site.host.proxy.inject(move |seen| is_save(seen).then(|| Fault::Reply(503, String::new())));
    site.begin_sync("shop", true);
    until("a save to be tried", || !site.host.proxy.seen(is_save).is_empty());
    site.host.kill();
    assert_eq!((site.headlines(), site.waiting()), (vec!["Sync started".into()], 2));

    // This time it is the status, and the host dies before GitHub answers.
    site.host.proxy.inject(|_| None);
    site.github.state().withhold_reply = true;
    site.host.start();
    becomes(|| site.states(), ["queued"]);
    site.host.kill();
    assert_eq!(site.waiting(), 1);

    site.end_sync("shop", "Succeeded", "Healthy");
    site.host.start();
    site.expect(&["Sync started", "Sync succeeded", "Healthy"], &["queued", "in_progress", "success"]);
}

#[test]
fn a_post_that_lands_and_times_out_is_not_sent_again() {
    let site = Site::start("argo-timeout");
    site.github.state().withhold_reply = true;
    site.begin_sync("shop", false);
    site.expect(&["Sync started"], &[]);
    let warned = |event: &serde_json::Value| {
        event["reason"] == "CreateCommentError" && event["message"].as_str().unwrap().contains("timed out")
    };
    assert!(site.events().iter().any(warned));
}

#[test]
fn retry_after_is_obeyed() {
    let site = Site::start("argo-limited");
    site.github.state().rate_limit = Some(Duration::from_secs(5));
    site.begin_sync("shop", false);
    until("the pause", || site.host.log().contains("rate limit is reached"));
    site.begin_sync("cart", false);
    site.expect(&["Sync started", "Sync started"], &[]);
    assert_eq!(site.github.refusals(), [403]);
}

#[test]
fn long_lists_long_messages_and_titled_urls_get_past_githubs_checks() {
    let site = Site::start("argo-large");
    let files = |count| (0..count).map(|number| format!("apps/shop-admin/{number}.yaml")).collect::<Vec<_>>();
    site.github.add_pull("acme/infra", 42, SHA, &[files(204), vec!["apps/shop/a.yaml".into()], files(125)].concat());
    site.github.add_pull("acme/infra", 43, SHA, &files(2999));
    // GitHub shows only the first 3,000, so nothing can be ruled out.
    site.github.add_pull("acme/infra", 44, SHA, &files(3500));

    let mut application = site.application("shop", true);
    application["status"]["summary"] = json!({"externalURLs": ["The shop|https://shop.example.test"]});
    application["status"]["operationState"]["phase"] = "Failed".into();
    application["status"]["operationState"]["message"] = "失敗しました。".repeat(10_000).into();
    site.host.cluster.apply(application);
    site.expect(&["## Sync failed"], &["failure"]);

    assert_eq!([42, 43, 44].map(|number| site.github.comments("acme/infra", number).len()), [1, 0, 1]);
    assert_eq!(site.github.statuses("acme/shop", 7)[0]["environment_url"], "https://shop.example.test");
    assert_eq!(site.github.refusals(), [0; 0]);
    let pages = site.github.state().requests.iter().filter(|request| request.path.ends_with("/42/files")).count();
    assert_eq!(pages, 3);
}
