name: each built-in kind is waited for by its own rule
definitions:
  - &containers [{name: a, image: a}]
  - &pods {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: *containers}}}
settings:
  action: apply
  objects:
    - {apiVersion: v1, kind: Endpoints, metadata: {name: outside}}
    - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {<<: *pods, replicas: 2, serviceName: db}}
    - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: *pods}
    - apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: LoadBalancer, clusterIP: 10.96.0.77, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}
steps:
  - expect:
      controllers: {bundle: {status: "apply is waiting for Endpoints default/outside: it has no subset"}}
  - patch:
      Endpoints default/outside: {subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80, protocol: TCP}]}]}
  - patch:
      StatefulSet default/db: {status: {observedGeneration: 1, replicas: 1, readyReplicas: 1}}
  - expect:
      controllers: {bundle: {status: "apply is waiting for StatefulSet default/db: 1 of 2 pods are ready"}}
  - patch:
      StatefulSet default/db: {status: {replicas: 2, readyReplicas: 2}}
  - patch:
      DaemonSet default/agent: {status: {observedGeneration: 1, desiredNumberScheduled: 3, numberReady: 2}}
  - expect:
      controllers: {bundle: {status: "apply is waiting for DaemonSet default/agent: 2 of 3 pods are ready"}}
  - patch:
      DaemonSet default/agent: {status: {numberReady: 3}}
  - expect:
      controllers: {bundle: {status: "apply is waiting for Service default/web: its load balancer has no address"}}
  - patch:
      Service default/web: {status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}}
  - expect:
      controllers: {bundle: {status: apply is complete}}
---
name: a Job that fails is reported, runs again when it is deleted, and must complete
definitions:
  - &at "2026-01-01T00:00:00Z"
settings:
  action: apply
  objects:
    - apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
steps:
  - expect:
      controllers: {bundle: {status: "apply is waiting for Job default/migrate: it has not completed"}}
  - patch:
      Job default/migrate:
        status:
          startTime: *at
          conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True", reason: DeadlineExceeded}]
  - expect:
      controllers: {bundle: {status: {$contains: "it has failed: its condition Failed is True (DeadlineExceeded)"}}}
  - delete: Job default/migrate
  - patch:
      Job default/migrate:
        status:
          startTime: *at
          completionTime: *at
          conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
  - expect:
      controllers: {bundle: {status: apply is complete}}
  - settings: {action: destroy}
  - expect:
      objects: {Job default/migrate: null}
---
name: a Certificate must be Ready
settings:
  action: apply
  objects:
    - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: default, name: web}}
given:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: certificates.cert-manager.io}
    spec:
      group: cert-manager.io
      scope: Namespaced
      names: {kind: Certificate, plural: certificates}
      versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
steps:
  - patch:
      Certificate default/web: {status: {conditions: [{type: Ready, status: "False", reason: Issuing}]}}
  - expect:
      controllers: {bundle: {status: {$contains: its condition Ready is not True (Issuing)}}}
  - patch:
      Certificate default/web: {status: {conditions: [{type: Ready, status: "True"}]}}
  - expect:
      controllers: {bundle: {status: apply is complete}}
---
name: annotations give any other kind a rule, and a malformed path is an error
settings:
  action: apply
  objects:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - apiVersion: example.com/v1
      kind: Widget
      metadata:
        name: a
        annotations:
          operator-builder.nukleros.io/ready-path: .status.conditions[?(@.type=="Up")].status
          operator-builder.nukleros.io/ready-value: "True"
    - apiVersion: example.com/v1
      kind: Widget
      metadata:
        name: b
        annotations: {operator-builder.nukleros.io/ready-path: ".status[", operator-builder.nukleros.io/ready-value: x}
    - {apiVersion: example.com/v1, kind: Widget, metadata: {name: c}}
steps:
  - expect:
      lists: {Widget default: [a]}
  - patch:
      Widget default/a: {status: {conditions: [{type: Down, status: "False"}, {type: Up, status: "True"}]}}
  - expect:
      lists: {Widget default: [a, b]}
      errors: {bundle: {$contains: [Widget default/b, malformed]}}
