crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/namespace-security-allocation]
# The namespaces that every cluster has, with blocks from outside the range so that they take none.
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: &has {openshift.io/sa.scc.uid-range: 1/1}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: kube-system, annotations: *has}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: kube-public, annotations: *has}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: kube-node-lease, annotations: *has}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: davit-system, annotations: *has}}
varies:
  # A fault between the two writes of an allocation wastes a block until the next repair.
  RangeAllocation: [/data]
  Namespace: [/metadata/annotations/*]
