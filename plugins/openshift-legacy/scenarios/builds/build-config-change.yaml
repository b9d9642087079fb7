name: "build-config-change 1 and 2: the first build starts, and an edit starts none"
include: [_api.yaml, _node.yaml]
steps:
  - expect:
      objects:
        BuildConfig a/api: {status: {$exact: {lastVersion: 1}}}
        Build a/api-1:
          metadata:
            labels: {team: a, buildconfig: api, openshift.io/build-config.name: api, openshift.io/build.start-policy: Serial}
            annotations: {openshift.io/build.number: "1", openshift.io/build-config.name: api}
            ownerReferences: [{kind: BuildConfig, name: api, controller: true}]
          spec:
            serviceAccount: builder
            triggeredBy: [{message: Build configuration change}]
            strategy: {sourceStrategy: {from: {kind: DockerImage, name: "reg.test/node@sha256:aa"}}}
          status: {phase: New, conditions: [{type: New, status: "True"}], config: {kind: BuildConfig, name: api}}
  - patch:
      BuildConfig a/api: {spec: {source: {git: {ref: next}}}}
  - expect:
      writes: []
---
name: "build-config-change 3: the first build waits for its base image"
include: [_api.yaml]
steps:
  - expect:
      writes: []
      events: [{type: Warning, reason: BuildConfigInstantiateFailed, object: BuildConfig a/api}]
      errors:
        a/api: {$contains: has no image}
  - apply:
      apiVersion: image.openshift.io/v1
      kind: ImageStream
      metadata: {namespace: a, name: node}
      status:
        tags: [{tag: "20", items: [{image: "sha256:aa", dockerImageReference: "reg.test/node@sha256:aa"}]}]
  - expect:
      lists: {Build a: [api-1]}
---
name: "build-config-change 4: two triggers start one build"
include: [_api.yaml, _node.yaml]
settings:
  controllers: [openshift.io/build-config-change, openshift.io/image-trigger]
  imageTriggerTargets: [buildconfigs]
given:
  - apiVersion: build.openshift.io/v1
    kind: BuildConfig
    metadata: {namespace: a, name: api}
    spec: {triggers: [{type: ConfigChange}, {type: ImageChange}]}
varies:
  # Either controller may be first.
  Build: [/spec/triggeredBy]
  BuildConfig: [/status/imageChangeTriggers/*/lastTriggerTime]
steps:
  - expect:
      lists: {Build a: [api-1]}
      objects:
        BuildConfig a/api:
          status: {imageChangeTriggers: [{from: {name: "node:20"}, lastTriggeredImageID: "reg.test/node@sha256:aa"}]}
---
name: "build-config-change 5: a lower limit prunes the oldest builds"
include: [_api.yaml]
given:
  - {apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {namespace: a, name: api}, status: {lastVersion: 4}}
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: api-4, labels: &labels {openshift.io/build-config.name: api}, annotations: {openshift.io/build.number: "4"}}
    <<: &done {spec: {}, status: {phase: Complete}}
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: api-3, labels: *labels, annotations: {openshift.io/build.number: "3"}}
    <<: *done
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: api-2, labels: *labels, annotations: {openshift.io/build.number: "2"}}
    <<: *done
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: api-1, labels: *labels, annotations: {openshift.io/build.number: "1"}}
    <<: *done
steps:
  - expect:
      writes: []
  - patch:
      BuildConfig a/api: {spec: {successfulBuildsHistoryLimit: 2}}
  - expect:
      writes: [delete Build a/api-1, delete Build a/api-2]
---
name: "build-config-change: a paused BuildConfig is refused"
include: [_api.yaml, _node.yaml]
given:
  - apiVersion: build.openshift.io/v1
    kind: BuildConfig
    metadata: {namespace: a, name: api, annotations: {openshift.io/build-config.paused: "True"}}
steps:
  - expect:
      writes: []
      errors:
        a/api: {$contains: paused}
---
name: "build-config-change: on OpenShift the server instantiates"
include: [_api.yaml, ../_native.yaml]
steps:
  - expect:
      writes: [create BuildConfig/instantiate a/api]
