//! No pool gives a value twice.

use std::{collections::BTreeSet, thread};

use davit_tests::{Cluster, Fault, Seen, until};
use serde_json::{Value, json};

use super::{assert_a_restart_writes_nothing, install, object};

#[test]
fn under_load_with_kills_and_lost_replies_each_object_gets_a_value_of_its_own() {
    let cluster = Cluster::fresh();
    let network = json!({
        "networkPluginName": "redhat/openshift-ovs-multitenant", "serviceNetworkCIDR": "10.96.0.0/16",
        "clusterNetworks": [{"cidr": "10.128.0.0/14", "hostSubnetLength": 9}],
    });
    let settings = json!({"settings": {"network": network, "ingress": {"ingressIPNetworkCIDR": "192.0.2.0/24"}}});
    let mut host = install(&cluster, "pools", &["namespace-security-allocation", "ingress-ip", "sdn"], settings, &[]);
    let mut writes = 0;
    host.proxy.inject(move |seen| {
        writes += u32::from(seen.is_write());
        (seen.is_write() && writes % 97 == 0).then_some(Fault::LoseReply)
    });
    host.start();
    host.settle("pools");

    let objects = (0..500).flat_map(|number| {
        let (mut service, mut node) = (
            object("v1", "Service", "default", &format!("s{number}")),
            object("v1", "Node", "", &format!("n{number}")),
        );
        service["spec"] = json!({"type": "LoadBalancer", "ports": [{"port": 80}]});
        node["status"] =
            json!({"addresses": [{"type": "InternalIP", "address": format!("198.51.100.{}", number + 1)}]});
        [
            Some(object("v1", "Namespace", "", &format!("team-{number}"))),
            (number < 200).then_some(service),
            (number < 100).then_some(node),
        ]
    });
    thread::scope(|scope| {
        scope.spawn(|| cluster.apply_many(objects.flatten()));
        for count in [200, 600, 1200] {
            until("writes to be under way", || host.proxy.seen(Seen::is_write).len() > count);
            host.kill();
            host.start();
        }
    });

    let namespaces = cluster.list("/api/v1/namespaces").len();
    for (path, pointer, count) in [
        ("/api/v1/namespaces", "/metadata/annotations/openshift.io~1sa.scc.uid-range", namespaces),
        ("/api/v1/namespaces", "/metadata/annotations/openshift.io~1sa.scc.mcs", namespaces),
        ("/api/v1/services", "/status/loadBalancer/ingress/0/ip", 200),
        ("/api/v1/services", "/spec/externalIPs/0", 200),
        ("/apis/network.openshift.io/v1/hostsubnets", "/subnet", 100),
        ("/apis/network.openshift.io/v1/netnamespaces", "/netid", namespaces),
    ] {
        let values = || {
            cluster
                .list(path)
                .iter()
                .filter_map(|object| object.pointer(pointer).map(Value::to_string))
                .collect::<Vec<_>>()
        };
        until(pointer, || values().len() == count);
        assert_eq!(BTreeSet::from_iter(values()).len(), count, "{pointer}");
    }
    // A service that lost an address to a rival would have been given it twice.
    assert_eq!(cluster.list("/api/v1/events?fieldSelector=reason=IngressIPReallocated"), [Value::Null; 0]);

    // The first start frees the blocks that the faults wasted.
    host.proxy.inject(|_| None);
    host.kill();
    host.start();
    assert_a_restart_writes_nothing(&mut host, "pools");
}
