//! The host's status as Prometheus metrics. Where controller-runtime has the same measure, it has that name.

use std::collections::BTreeMap;

use davit_cluster::ApiServer;
use davit_engine::{
    measures::{BOUNDS, Histogram},
    status::{ControllerStatus, PluginStatus, State, Status, WatchStatus},
};
use prometheus::{
    Encoder, TextEncoder,
    proto::{self, LabelPair, Metric, MetricFamily, MetricType},
};

type Labels<'a> = &'a [(&'a str, &'a str)];

pub(super) fn text(status: &Status, cluster: &ApiServer) -> Vec<u8> {
    let mut page = Page::default();
    page.add("davit_build_info", "Always 1.", &[("version", env!("CARGO_PKG_VERSION"))], 1.0);
    status.plugins.iter().for_each(|plugin| page.plugin(plugin));
    status.watches.iter().for_each(|watch| page.watch(watch));
    let url: Option<http::Uri> = cluster.url().parse().ok();
    let host = url.as_ref().and_then(|url| url.authority()).map_or("", |authority| authority.as_str());
    for ((method, code), count) in cluster.requests() {
        let code = code.as_ref().map_or("<error>", |code| code.as_str());
        let labels = [("code", code), ("host", host), ("method", method.as_str())];
        page.add("rest_client_requests_total", "Requests to the API server.", &labels, count as f64);
    }
    let families: Vec<_> = page.0.into_values().chain(prometheus::gather()).collect();
    let mut text = vec![];
    TextEncoder::new().encode(&families, &mut text).expect("every family has a name and a metric");
    text
}

#[derive(Default)]
struct Page(BTreeMap<&'static str, MetricFamily>);

impl Page {
    fn plugin(&mut self, plugin: &PluginStatus) {
        let name = ("plugin", &*plugin.name);
        for state in
            [State::Running, State::Standby, State::Paused, State::AwaitingGrant, State::Waiting, State::Invalid]
        {
            let (labels, value) = ([name, ("state", &state.to_string())], f64::from(plugin.state == state));
            self.add("davit_plugin_state", "1 for the state that the plugin is in.", &labels, value);
        }
        if let Some((version, digest)) = plugin.version.as_ref().zip(plugin.digest.as_ref()) {
            self.add("davit_plugin_info", "Always 1.", &[name, ("version", version), ("digest", digest)], 1.0);
        }
        let labels = [("name", &*davit_engine::account_name(&plugin.name)), name];
        self.add("leader_election_master_status", "1 on the replica that leads.", &labels, plugin.leader.into());
        for (metric, help, value) in [
            ("davit_plugin_update_refused", "1 while an earlier version runs on.", plugin.refused.is_some().into()),
            ("davit_plugin_fights", "Objects on which its writes keep being undone.", plugin.fights.len() as f64),
            ("davit_guest_cpu_seconds_total", "Processor time in the guest and on its behalf.", plugin.cpu_seconds),
            ("davit_guest_memory_bytes", "The memories and tables of its instances.", plugin.memory_bytes as f64),
            ("davit_guest_traps_total", "Calls that panicked or broke a limit.", plugin.traps as f64),
            ("davit_denials_total", "Calls that its grant did not allow.", plugin.denials as f64),
            ("davit_writes_total", "Writes that were sent.", plugin.writes as f64),
            (
                "davit_skipped_writes_total",
                "Writes that were not sent, as they changed nothing.",
                plugin.skipped_writes as f64,
            ),
        ] {
            self.add(metric, help, &[name], value);
        }
        let running = plugin.controllers.iter().filter(|controller| controller.state != State::Skipped);
        running.for_each(|controller| self.controller(name, controller));
    }

    fn controller(&mut self, plugin: (&str, &str), controller: &ControllerStatus) {
        let (counts, own) = (&controller.measures, [plugin, ("controller", &controller.name)]);
        let queue = [own[0], own[1], ("name", &controller.name)];
        for (result, count) in [("success", counts.done), ("requeue_after", counts.again), ("error", controller.errors)]
        {
            let labels = [own[0], own[1], ("result", result)];
            self.add("controller_runtime_reconcile_total", "Reconciles, by result.", &labels, count as f64);
        }
        for (metric, help, value) in [
            ("controller_runtime_reconcile_errors_total", "Reconciles that failed.", controller.errors),
            ("controller_runtime_terminal_reconcile_errors_total", "Failures that are not retried.", counts.failed),
            ("controller_runtime_reconcile_panics_total", "Reconciles that trapped.", counts.trapped),
            ("controller_runtime_active_workers", "Reconciles that are running.", controller.running as u64),
            ("controller_runtime_max_concurrent_reconciles", "Reconciles that may run at once.", counts.workers as u64),
            (
                "davit_controller_running",
                "0 while it waits for a list or is parked.",
                (controller.state == State::Running).into(),
            ),
        ] {
            self.add(metric, help, &own, value as f64);
        }
        for (metric, help, value) in [
            ("workqueue_depth", "Keys that wait for a worker.", controller.queued as u64),
            ("workqueue_adds_total", "Times that a key became ready.", counts.added),
            ("workqueue_retries_total", "Keys that were put back for later.", counts.retried + counts.again),
        ] {
            self.add(metric, help, &queue, value as f64);
        }
        self.histogram("controller_runtime_reconcile_time_seconds", "How long a reconcile takes.", &own, &counts.ran);
        self.histogram(
            "workqueue_queue_duration_seconds",
            "How long a key waits for a worker.",
            &queue,
            &counts.waited,
        );
    }

    fn watch(&mut self, watch: &WatchStatus) {
        let labels = [
            ("kind", &*watch.kind),
            ("api_version", &watch.api_version),
            // Prometheus gives `namespace` to the pod's own.
            ("scope", &watch.namespace),
            ("labels", &watch.labels),
            ("fields", &watch.fields),
            ("form", if watch.metadata_only { "metadata" } else { "whole" }),
        ];
        self.add("davit_cache_objects", "Objects in a cache.", &labels, watch.objects as f64);
        self.add("davit_cache_bytes", "What they take.", &labels, watch.bytes as f64);
        self.add(
            "davit_watch_staleness_seconds",
            "Since a watch last heard from the server.",
            &labels,
            watch.silent_seconds as f64,
        );
    }

    /// A counter if its name says so, or else a gauge.
    fn add(&mut self, name: &'static str, help: &str, labels: Labels, value: f64) {
        let (mut metric, is_counter) = (Metric::default(), name.ends_with("_total"));
        if is_counter {
            let mut counter = proto::Counter::default();
            counter.set_value(value);
            metric.set_counter(counter);
        } else {
            let mut gauge = proto::Gauge::default();
            gauge.set_value(value);
            metric.set_gauge(gauge);
        }
        self.push(name, help, if is_counter { MetricType::COUNTER } else { MetricType::GAUGE }, labels, metric);
    }

    fn histogram(&mut self, name: &'static str, help: &str, labels: Labels, measured: &Histogram) {
        let buckets = BOUNDS.iter().zip(measured.buckets).scan(0, |total, (bound, count)| {
            let mut bucket = proto::Bucket::default();
            *total += count;
            bucket.set_upper_bound(*bound);
            bucket.set_cumulative_count(*total);
            Some(bucket)
        });
        let (mut metric, mut histogram) = (Metric::default(), proto::Histogram::default());
        histogram.set_bucket(buckets.collect());
        histogram.set_sample_count(measured.buckets.iter().sum());
        histogram.set_sample_sum(measured.sum.as_secs_f64());
        metric.set_histogram(histogram);
        self.push(name, help, MetricType::HISTOGRAM, labels, metric);
    }

    fn push(&mut self, name: &'static str, help: &str, kind: MetricType, labels: Labels, mut metric: Metric) {
        let pair = |(name, value): &(&str, &str)| {
            let mut pair = LabelPair::default();
            pair.set_name((*name).into());
            pair.set_value((*value).into());
            pair
        };
        metric.set_label(labels.iter().map(pair).collect());
        let family = self.0.entry(name).or_insert_with(|| {
            let mut family = MetricFamily::default();
            family.set_name(name.into());
            family.set_help(help.into());
            family.set_field_type(kind);
            family
        });
        family.mut_metric().push(metric);
    }
}
