//! The built-in kinds, read from `builtin.txt`, which `hack/sim-kinds` writes. Its lines are:
//!
//! ```text
//! kind API_VERSION KIND PLURAL SCOPE TYPE VERBS SUBRESOURCE...
//! type NAME[!] FIELD[~PATCH_KEY]:SHAPE[MARK]...
//! ```
//!
//! A shape is a type's name, a letter (see [`Types::shape`]), `{}SHAPE` for a map, or `[KEYS]SHAPE` for a list, which
//! is atomic without keys and a set with `.`. `!` makes a map or type atomic. A mark is `=DEFAULT`, `+` for a field
//! that is printed even when zero, or `^` for one that is then null.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use davit_contract::{Kind, Served};

use super::{ANY, Empty, Field, Schema, Shape};

const TABLE: &str = include_str!("builtin.txt");
pub const ALL_VERBS: &str = "create,delete,deletecollection,get,list,patch,update,watch";

// OpenAPI does not say which optional fields are pointers in Go, and so keep a zero. Most numbers and flags are, and
// most text is not. These are the exceptions, as `field` or `Type.field`.
const KEPT_TEXT: &str = "storageClassName ingressClassName runtimeClassName appProtocol holderIdentity \
    EndpointPort2.name TypedLocalObjectReference.apiGroup";
const OMITTED_ZERO: &str = "ObjectMeta.generation ObjectMeta.creationTimestamp LocalObjectReference.name \
    minReadySeconds paused hostIPC hostPID PodSpec.hostNetwork stdin stdinOnce tty unschedulable globalDefault \
    publishNotReadyAddresses preserveUnknownFields deprecated insecureSkipTLSVerify VolumeMount.readOnly \
    PersistentVolumeClaimVolumeSource.readOnly HostPathVolumeSource.readOnly NFSVolumeSource.readOnly nodePort \
    healthCheckNodePort hostPort ServiceBackendPort.number Event.count Probe.initialDelaySeconds Probe.periodSeconds \
    Probe.timeoutSeconds Probe.successThreshold Probe.failureThreshold observedGeneration readyReplicas \
    DeploymentStatus.replicas DeploymentStatus.availableReplicas ReplicaSetStatus.availableReplicas updatedReplicas \
    ReplicationControllerStatus.availableReplicas unavailableReplicas fullyLabeledReplicas currentReplicas \
    numberAvailable numberUnavailable updatedNumberScheduled JobStatus.active JobStatus.succeeded JobStatus.failed \
    ContainerStateTerminated.signal CustomResourceColumnDefinition.priority ServicePort.targetPort";
const NULL_TIMES: &str = "lastTransitionTime lastUpdateTime lastProbeTime lastHeartbeatTime firstTimestamp \
    lastTimestamp eventTime startedAt finishedAt";

pub struct Builtin {
    pub kinds: Vec<(Served, Arc<Schema>)>,
    pub metadata: Arc<Schema>,
}

pub static BUILTIN: LazyLock<Builtin> = LazyLock::new(|| {
    let lines = |prefix| TABLE.lines().filter_map(move |line| line.strip_prefix(prefix));
    let sources = lines("type ").filter_map(|line| Some((line.split([' ', '!']).next()?, line))).collect();
    let exceptions = [(KEPT_TEXT, Empty::Kept), (OMITTED_ZERO, Empty::Omitted), (NULL_TIMES, Empty::Null)];
    let exceptions = exceptions.into_iter().flat_map(|(names, empty)| {
        names.split(' ').map(move |name| (name.split_once('.').unwrap_or(("", name)), empty))
    });
    let mut types = Types { sources, exceptions: exceptions.collect(), built: BTreeMap::new() };
    let kinds = lines("kind ").map(|line| {
        let words: Vec<_> = line.split(' ').collect();
        let served = Served {
            kind: Kind::new(words[0], words[1], words[2]),
            namespaced: words[3] == "Namespaced",
            verbs: words[5].replace('*', ALL_VERBS).split(',').map(String::from).collect(),
            subresources: words[6..].iter().map(|&word| word.into()).collect(),
        };
        (served, types.shape(words[4]))
    });
    Builtin { kinds: kinds.collect(), metadata: types.shape("ObjectMeta") }
});

struct Types {
    sources: BTreeMap<&'static str, &'static str>,
    exceptions: BTreeMap<(&'static str, &'static str), Empty>,
    built: BTreeMap<&'static str, Arc<Schema>>,
}

impl Types {
    fn shape(&mut self, text: &'static str) -> Arc<Schema> {
        if let Some(schema) = self.built.get(text) {
            return schema.clone();
        }
        let plain = |shape| Schema { shape, ..Schema::default() };
        let schema = match text.split_at(1) {
            ("*", _) => return ANY.clone(),
            ("b", "") => plain(Shape::Boolean),
            ("i", "") => plain(Shape::Integer),
            ("n", "") => plain(Shape::Number),
            ("q", "") => plain(Shape::Quantity),
            ("s", "") => plain(Shape::Text),
            ("t", "") => plain(Shape::Time),
            ("x", "") => plain(Shape::IntOrText),
            ("y", "") => plain(Shape::Base64),
            ("!", rest) => Schema { atomic: true, ..Schema::clone(&self.shape(rest)) },
            ("{", rest) => Schema { element: Some(self.shape(&rest[1..])), ..plain(Shape::Object) },
            ("[", rest) => {
                let (keys, item) = rest.split_once(']').expect("a list's keys are closed");
                let names = keys.split([',', '.']).filter(|key| !key.is_empty()).map(String::from).collect();
                Schema { element: Some(self.shape(item)), atomic: keys.is_empty(), keys: names, ..plain(Shape::List) }
            }
            _ => {
                let (head, fields) = self.sources[text].split_once(' ').expect("a type has fields");
                let fields = fields.split(' ').map(|field| self.field(text, field)).collect();
                Schema { name: text, fields, atomic: head.ends_with('!'), ..plain(Shape::Object) }
            }
        };
        self.built.entry(text).or_insert(Arc::new(schema)).clone()
    }

    fn field(&mut self, owner: &'static str, text: &'static str) -> (String, Field) {
        let (name, rest) = text.split_once(':').expect("a field has a shape");
        let (name, patch_key) = name.split_once('~').map_or((name, None), |(name, key)| (name, Some(key)));
        let (shape, mark) = rest.split_at(rest.find(['=', '+', '^']).unwrap_or(rest.len()));
        let schema = self.shape(shape);
        let exception = self.exceptions.get(&(owner, name)).or(self.exceptions.get(&("", name)));
        let empty = match (mark, schema.shape) {
            _ if exception.is_some() => exception.copied().unwrap_or(Empty::Kept),
            ("+", _) | ("^", Shape::Quantity | Shape::IntOrText) => Empty::Zero,
            ("^", _) => Empty::Null,
            (_, Shape::Text | Shape::Base64) => Empty::Omitted,
            _ if schema.element.is_some() => Empty::Omitted,
            _ => Empty::Kept,
        };
        let default = mark.strip_prefix('=').and_then(|json| serde_json::from_str(json).ok());
        (name.into(), Field { schema, default, empty, patch_key })
    }
}
