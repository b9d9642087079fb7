name: "allocation 1 to 3: the lowest block is given, and only a repair frees one"
include: [_namespaces.yaml]
steps:
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: a}}
  - expect:
      writes: [create RangeAllocation scc-uid, update RangeAllocation scc-uid, update Namespace a]
      events: [{type: Normal, reason: CreatedSCCRanges, object: Namespace a}]
      objects:
        RangeAllocation scc-uid: {range: 1000000000-1999999999/10000, data: AQ==}
        Namespace a:
          metadata:
            annotations:
              openshift.io/sa.scc.uid-range: 1000000000/10000
              openshift.io/sa.scc.supplemental-groups: 1000000000/10000
              openshift.io/sa.scc.mcs: s0:c1,c0
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: b}}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: c}}
  - expect:
      objects:
        RangeAllocation scc-uid: {data: Bw==}
        Namespace b:
          metadata: {annotations: {openshift.io/sa.scc.uid-range: 1000010000/10000, openshift.io/sa.scc.mcs: "s0:c3,c2"}}
        Namespace c:
          metadata: {annotations: {openshift.io/sa.scc.uid-range: 1000020000/10000, openshift.io/sa.scc.mcs: "s0:c5,c0"}}
  - delete: Namespace b
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: d}}
  - expect:
      objects:
        Namespace b: null
        RangeAllocation scc-uid: {data: Dw==}
        Namespace d:
          metadata: {annotations: {openshift.io/sa.scc.uid-range: 1000030000/10000, openshift.io/sa.scc.mcs: "s0:c6,c0"}}
  - advance: 8h
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: e}}
  - expect:
      objects:
        Namespace e: {metadata: {annotations: {openshift.io/sa.scc.uid-range: 1000010000/10000}}}
  - restart
  - expect:
      writes: []
---
name: "allocation 4: a repair builds the ledger from the namespaces"
include: [_namespaces.yaml]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {openshift.io/sa.scc.uid-range: 1000000000/10000}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: b, annotations: {openshift.io/sa.scc.uid-range: 1000090000/10000}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: c, annotations: {openshift.io/sa.scc.uid-range: 500/100}}}
steps:
  - expect:
      writes: [create RangeAllocation scc-uid]
      objects:
        RangeAllocation scc-uid: {data: AgE=}
---
name: "allocation 5: a label that a namespace has is kept, and a malformed range stops no other"
include: [_namespaces.yaml]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {openshift.io/sa.scc.uid-range: many}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: b, annotations: {openshift.io/sa.scc.mcs: "s0:c99,c7"}}}
steps:
  - expect:
      events:
        - {type: Warning, reason: InvalidUIDRange, object: Namespace a}
        - {reason: CreatedSCCRanges, object: Namespace b}
      objects:
        Namespace b:
          metadata:
            annotations:
              openshift.io/sa.scc.uid-range: 1000000000/10000
              openshift.io/sa.scc.supplemental-groups: 1000000000/10000
              openshift.io/sa.scc.mcs: s0:c99,c7
---
name: "allocation: a bad range names its key"
include: [_namespaces.yaml]
settings:
  securityAllocator: {uidAllocatorRange: 1000-10/5}
steps:
  - expect:
      state: Invalid
      writes: []
      errors:
        settings: {$contains: securityAllocator.uidAllocatorRange}
