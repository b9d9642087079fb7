//! `status.relatedObjects`: what a support tool should gather.

use crate::kinds::Related;

pub const OPERAND_NAMESPACES: [&str; 2] = ["openshift-ingress", "openshift-ingress-canary"];
pub const MESH_NAMESPACE: &str = "openshift-operators";
pub const MESH_SUBSCRIPTION: &str = "servicemeshoperator3";
pub const MESH_CRDS: [&str; 3] =
    ["istios.sailoperator.io", "gatewayclasses.gateway.networking.k8s.io", "gateways.gateway.networking.k8s.io"];

/// Which of the objects named above exist. Outside mesh mode, only namespaces are looked for.
#[derive(Default)]
pub struct Present {
    pub namespaces: [bool; OPERAND_NAMESPACES.len()],
    pub subscription: bool,
    pub crds: [bool; MESH_CRDS.len()],
}

pub fn objects(namespace: &str, present: &Present) -> Vec<Related> {
    let [routers, canary] = OPERAND_NAMESPACES;
    let Present { namespaces: [has_routers, has_canary], subscription, crds: [istios, classes, gateways] } = *present;
    [
        (true, "", "namespaces", None, namespace),
        (true, "operator.openshift.io", "ingresscontrollers", Some(namespace), ""),
        (true, "ingress.operator.openshift.io", "dnsrecords", Some(namespace), ""),
        (has_routers, "", "namespaces", None, routers),
        (has_routers, "ingress.operator.openshift.io", "dnsrecords", Some(routers), ""),
        (has_canary, "", "namespaces", None, canary),
        (subscription, "operators.coreos.com", "subscriptions", Some(MESH_NAMESPACE), MESH_SUBSCRIPTION),
        (istios, "sailoperator.io", "istios", None, ""),
        (classes, "gateway.networking.k8s.io", "gatewayclasses", None, ""),
        (gateways, "gateway.networking.k8s.io", "gateways", None, ""),
    ]
    .into_iter()
    .filter(|(listed, ..)| *listed)
    .map(|(_, group, resource, namespace, name)| Related {
        group: group.into(),
        resource: resource.into(),
        namespace: namespace.map(String::from),
        name: name.into(),
    })
    .collect()
}
