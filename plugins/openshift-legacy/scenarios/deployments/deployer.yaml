name: "deployer 1 and 2: a rollout gets a pod, and follows it"
include: [_both.yaml]
steps:
  - expect:
      objects:
        ReplicationController a/web-1:
          metadata:
            annotations:
              openshift.io/deployment.phase: Pending
              openshift.io/deployer-pod.name: web-1-deploy
              openshift.io/deployer-pod.created-at: 2026-03-01 10:00:00 +0000 UTC
        Pod a/web-1-deploy:
          metadata:
            labels: {openshift.io/deployer-pod-for.name: web-1}
            annotations: {openshift.io/deployment.name: web-1, openshift.io/deployment-config.name: web}
            ownerReferences: [{kind: ReplicationController, name: web-1, controller: null}]
          spec:
            serviceAccountName: deployer
            activeDeadlineSeconds: 21600
            containers:
              - name: deployment
                image: quay.io/openshift/origin-deployer:latest
                env: [{name: OPENSHIFT_DEPLOYMENT_NAME, value: web-1}, {name: OPENSHIFT_DEPLOYMENT_NAMESPACE, value: a}]
  - patch:
      Pod a/web-1-deploy: {status: {phase: Running}}
  - expect:
      objects:
        ReplicationController a/web-1: {metadata: {annotations: {openshift.io/deployment.phase: Running}}}
  - patch:
      Pod a/web-1-deploy:
        status:
          phase: Succeeded
          containerStatuses:
            - {name: deployment, image: i, imageID: i, state: {terminated: {exitCode: 0, finishedAt: "2026-03-01T10:02:00Z"}}}
  - expect:
      objects:
        ReplicationController a/web-1:
          metadata:
            annotations:
              openshift.io/deployment.phase: Complete
              openshift.io/deployment.replicas: "3"
              kubectl.kubernetes.io/desired-replicas: null
              openshift.io/deployer-pod.completed-at: 2026-03-01 10:02:00 +0000 UTC
          spec: {replicas: 3}
  - restart
  - expect:
      writes: []
---
name: "deployer 3: a cancelled rollout loses its pods and fails"
include: [_both.yaml]
steps:
  - patch:
      Pod a/web-1-deploy: {status: {phase: Running}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {namespace: a, name: web-1-hook-pre, labels: {openshift.io/deployer-pod-for.name: web-1}}
      spec: {containers: [{name: hook, image: i}]}
  - expect:
      objects:
        Pod a/web-1-hook-pre: {metadata: {ownerReferences: [{name: web-1}]}}
  - patch:
      ReplicationController a/web-1: {metadata: {annotations: {openshift.io/deployment.cancelled: "true"}}}
  - expect:
      lists: {Pod a: []}
      events: [{type: Normal, reason: RolloutCancelled, object: DeploymentConfig a/web}]
      objects:
        ReplicationController a/web-1: {metadata: {annotations: {openshift.io/deployment.phase: Failed}}}
        DeploymentConfig a/web: {status: {conditions: {$contains: {type: Progressing, reason: RolloutCancelled}}}}
---
name: "deployer 4: an unrelated pod of that name fails the rollout, and is untouched"
include: [_both.yaml]
given:
  - {apiVersion: v1, kind: Pod, metadata: {namespace: a, name: web-1-deploy}, spec: {containers: [{name: c, image: i}]}}
steps:
  - expect:
      writes: {$not: {$contains: {$contains: Pod}}}
      events: {$contains: {type: Warning, reason: FailedCreate}}
      objects:
        ReplicationController a/web-1: {metadata: {annotations: {openshift.io/deployment.phase: Failed}}}
---
name: "deployer 5: a pod that is refused until the timeout fails the rollout"
include: [_both.yaml]
given:
  - apiVersion: apps.openshift.io/v1
    kind: DeploymentConfig
    metadata: {namespace: a, name: web}
    spec: {strategy: {rollingParams: {timeoutSeconds: 5}}}
replies:
  api:
    create Pod a/*: {status: 403, message: exceeded quota}
steps:
  - expect:
      events: {$contains: {type: Warning, reason: FailedCreate, message: {$contains: exceeded quota}}}
      requeues: {a/web-1: 5s}
  - advance: 5s
  - expect:
      events: [{type: Warning, reason: RolloutTimeout}]
      objects:
        ReplicationController a/web-1: {metadata: {annotations: {openshift.io/deployment.phase: Failed}}}
---
name: "deployer: a config that cannot be decoded gets no pod"
include: [_both.yaml]
settings:
  controllers: [openshift.io/deployer]
given:
  - apiVersion: v1
    kind: ReplicationController
    metadata:
      namespace: a
      name: odd-1
      annotations: {openshift.io/deployment-config.name: odd, openshift.io/encoded-deployment-config: "{"}
    spec:
      template:
        metadata: {labels: {app: odd}}
        spec: {containers: [{name: app, image: odd}]}
steps:
  - expect:
      writes: []
      events: [{type: Warning, reason: FailedCreate, object: ReplicationController a/odd-1}]
      errors:
        a/odd-1: {$contains: cannot be read}
