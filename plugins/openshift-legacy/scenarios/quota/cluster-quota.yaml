name: "cluster-quota 1 to 4: usage follows the pods and the selection"
include: [_red.yaml]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: red-2, labels: {team: red}, annotations: {owner: ana}}}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: red-1, name: a}
    spec: &small {containers: [{name: c, image: i, resources: {requests: {cpu: 250m}}}]}
  - {apiVersion: v1, kind: Pod, metadata: {namespace: red-1, name: b}, spec: *small}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: red-2, name: c}
    spec: {containers: [{name: c, image: i, resources: {requests: {cpu: "1"}}}]}
steps:
  - expect:
      objects:
        ClusterResourceQuota red:
          status:
            total: {hard: {pods: "10", requests.cpu: "4"}, used: {pods: "3", requests.cpu: 1500m}}
            namespaces:
              - {namespace: red-1, status: {hard: {pods: "10"}, used: {pods: "2", requests.cpu: 500m}}}
              - {namespace: red-2, status: {used: {pods: "1", requests.cpu: "1"}}}
  - patch:
      Pod red-2/c: {status: {phase: Succeeded}}
  - expect:
      objects:
        ClusterResourceQuota red:
          status:
            total: {used: {pods: "2", requests.cpu: 500m}}
            namespaces: [{namespace: red-1}, {namespace: red-2, status: {used: {pods: "0", requests.cpu: "0"}}}]
  - patch:
      Namespace red-1: {metadata: {labels: {team: null}}}
  - expect:
      objects:
        ClusterResourceQuota red:
          status: {total: {used: {pods: "0", requests.cpu: "0"}}, namespaces: [{namespace: red-2}]}
  - patch:
      Namespace red-1: {metadata: {labels: {team: red}}}
  - expect:
      objects:
        ClusterResourceQuota red: {status: {namespaces: [{namespace: red-2}, {namespace: red-1}]}}
  - patch:
      ClusterResourceQuota red: {spec: {selector: {annotations: {owner: ana}}}}
  - expect:
      objects:
        ClusterResourceQuota red: {status: {namespaces: [{namespace: red-2}]}}
  - restart
  - expect:
      writes: []
---
name: "cluster-quota 5: a pod counts at its largest init container"
include: [_red.yaml]
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {namespace: red-1, name: a}
      spec:
        initContainers: [{name: init, image: i, resources: {requests: {cpu: 700m}}}]
        containers:
          - {name: a, image: i, resources: {requests: {cpu: 100m}}}
          - {name: b, image: i, resources: {requests: {cpu: 200m}}}
  - expect:
      objects:
        ClusterResourceQuota red: {status: {total: {used: {pods: "1", requests.cpu: 700m}}}}
---
name: "cluster-quota: any kind can be counted, and is then watched"
include: [_red.yaml]
steps:
  - patch:
      ClusterResourceQuota red: {spec: {quota: {hard: {count/serviceaccounts: "3", services.nodeports: "2", odd: "1"}}}}
  - apply:
      - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: red-1, name: a}}
      - apiVersion: v1
        kind: Service
        metadata: {namespace: red-1, name: a}
        spec: {type: NodePort, ports: [{name: a, port: 80}, {name: b, port: 81}]}
  - expect:
      objects:
        ClusterResourceQuota red: {status: {total: {used: {count/serviceaccounts: "1", services.nodeports: "2", odd: null}}}}
---
name: "cluster-quota: a malformed selector is reported on its quota, and stops no other"
include: [_red.yaml]
given:
  - apiVersion: quota.openshift.io/v1
    kind: ClusterResourceQuota
    metadata: {name: odd}
    spec:
      selector: {labels: {matchExpressions: [{key: team, operator: Resembles}]}}
      quota: {hard: {pods: "1"}}
steps:
  - expect:
      writes: [update ClusterResourceQuota/status red]
      events: [{type: Warning, reason: InvalidSpec, object: ClusterResourceQuota odd}]
      errors:
        odd: {$contains: spec.selector}
