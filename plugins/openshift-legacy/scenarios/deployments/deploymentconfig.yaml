name: "deploymentconfig 1 to 4: versions follow the template, and a newer one cancels a running rollout"
include: [_web.yaml]
steps:
  - expect:
      events: [{reason: DeploymentCreated, object: DeploymentConfig a/web}]
      objects:
        DeploymentConfig a/web:
          spec: {triggers: null, strategy: null}
          status:
            latestVersion: 1
            details: {message: config change, causes: [{type: ConfigChange}]}
            conditions: [{type: Available, status: "False"}, {type: Progressing, reason: NewReplicationControllerCreated}]
        ReplicationController a/web-1:
          metadata:
            labels: {openshift.io/deployment-config.name: web}
            ownerReferences: [{kind: DeploymentConfig, controller: true, blockOwnerDeletion: true}]
            annotations:
              openshift.io/deployment.phase: New
              kubectl.kubernetes.io/desired-replicas: "3"
              openshift.io/encoded-deployment-config:
                $json: {kind: DeploymentConfig, spec: {strategy: {type: Rolling, rollingParams: {maxSurge: 25%}}}}
          spec:
            replicas: 0
            selector: {app: web, deploymentconfig: web, deployment: web-1}
            template: {spec: {containers: [{image: "web:1"}]}}
  - patch:
      ReplicationController a/web-1: {metadata: {annotations: {openshift.io/deployment.phase: Complete}}}
  - expect:
      objects:
        ReplicationController a/web-1: {spec: {replicas: 3}}
  - patch:
      DeploymentConfig a/web: {spec: {replicas: 5}}
  - expect:
      objects:
        ReplicationController a/web-1: {spec: {replicas: 5}}
        DeploymentConfig a/web: {status: {latestVersion: 1, observedGeneration: 2, unavailableReplicas: 5}}
  - patch:
      DeploymentConfig a/web: {spec: {template: {spec: {containers: [{name: app, image: "web:1", env: [{name: A, value: "2"}]}]}}}}
  - patch:
      ReplicationController a/web-2: {metadata: {annotations: {openshift.io/deployment.phase: Failed}}, spec: {replicas: 1}}
  - expect:
      objects:
        ReplicationController a/web-1: {spec: {replicas: 5}}
        ReplicationController a/web-2: {spec: {replicas: 0}}
        DeploymentConfig a/web:
          status: {conditions: {$contains: {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}}}
  - patch:
      DeploymentConfig a/web: {spec: {template: {spec: {containers: [{name: app, image: "web:3"}]}}}}
  - patch:
      ReplicationController a/web-3: {metadata: {annotations: {openshift.io/deployment.phase: Running}}}
  - patch:
      DeploymentConfig a/web: {spec: {template: {spec: {containers: [{name: app, image: "web:4"}]}}}}
  - expect:
      events: {$contains: [{reason: DeploymentCancelled}, {reason: DeploymentAwaitingCancellation}]}
      objects:
        DeploymentConfig a/web: {status: {latestVersion: 4}}
        ReplicationController a/web-3: {metadata: {annotations: {openshift.io/deployment.cancelled: "true"}}}
        ReplicationController a/web-4: null
  - patch:
      ReplicationController a/web-3: {metadata: {annotations: {openshift.io/deployment.phase: Failed}}}
  - expect:
      lists: {ReplicationController a: [web-1, web-2, web-3, web-4]}
  - restart
  - expect:
      writes: []
---
name: "deploymentconfig 5: history is pruned, and a raised version is a manual rollout"
include: [_web.yaml]
steps:
  - patch:
      ReplicationController a/web-1: &complete {metadata: {annotations: {openshift.io/deployment.phase: Complete}}}
  - patch: {DeploymentConfig a/web: {status: {latestVersion: 2}}}
  - patch: {ReplicationController a/web-2: *complete}
  - patch: {DeploymentConfig a/web: {status: {latestVersion: 3}}}
  - patch: {ReplicationController a/web-3: *complete}
  - patch: {DeploymentConfig a/web: {status: {latestVersion: 4}}}
  - patch: {ReplicationController a/web-4: *complete}
  - patch: {DeploymentConfig a/web: {spec: {revisionHistoryLimit: 1}}}
  - expect:
      lists: {ReplicationController a: [web-3, web-4]}
---
name: "deploymentconfig 6: three of four replicas are enough, and two are not"
include: [_web.yaml]
steps:
  - patch:
      DeploymentConfig a/web: {spec: {replicas: 4}}
      ReplicationController a/web-1:
        metadata: {annotations: {openshift.io/deployment.phase: Complete}}
        status: {replicas: 4, readyReplicas: 3, availableReplicas: 3}
  - expect:
      objects:
        DeploymentConfig a/web:
          status:
            {replicas: 4, updatedReplicas: 4, availableReplicas: 3, unavailableReplicas: 1, conditions: [{status: "True"}, {status: "True"}]}
  - patch:
      ReplicationController a/web-1: {status: {availableReplicas: 2}}
  - expect:
      objects:
        DeploymentConfig a/web: {status: {conditions: {$contains: {type: Available, status: "False"}}}}
---
name: "deploymentconfig: an orphan is adopted, and its version taken up"
include: [_web.yaml]
given:
  - apiVersion: apps.openshift.io/v1
    kind: DeploymentConfig
    metadata: {namespace: a, name: web}
    spec: {triggers: []}
    status: {latestVersion: 1}
  - apiVersion: v1
    kind: ReplicationController
    metadata:
      namespace: a
      name: web-7
      labels: {openshift.io/deployment-config.name: web}
      annotations: {openshift.io/deployment-config.latest-version: "7", openshift.io/deployment.phase: Complete}
    spec:
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: app, image: web}]}
steps:
  - expect:
      items:
        ReplicationController a: [{metadata: {name: web-7, ownerReferences: [{name: web}]}, spec: {replicas: 3}}]
        DeploymentConfig a: [{status: {latestVersion: 7}}]
---
name: "deploymentconfig: a malformed one says why, and stops no other"
include: [_web.yaml]
given:
  - apiVersion: apps.openshift.io/v1
    kind: DeploymentConfig
    metadata: {namespace: a, name: odd}
    spec: {template: text, strategy: [1], selector: 7}
steps:
  - expect:
      lists: {ReplicationController a: [web-1]}
      events: {$contains: {type: Warning, reason: DeploymentCreationFailed, object: DeploymentConfig a/odd}}
      errors:
        a/odd: {$contains: odd-1}
      objects:
        DeploymentConfig a/odd: {status: {conditions: {$contains: {reason: ReplicationControllerCreateError}}}}
