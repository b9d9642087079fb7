name: "image-trigger 1 and 2: a DeploymentConfig gets its images once every tag has one"
include: [_trigger.yaml]
given:
  - apiVersion: apps.openshift.io/v1
    kind: DeploymentConfig
    metadata: {namespace: images, name: web}
    spec:
      triggers:
        - {type: ImageChange, imageChangeParams: {automatic: true, containerNames: [app], from: {name: "shop:prod"}}}
        - {type: ImageChange, imageChangeParams: {automatic: true, containerNames: [init], from: {name: "tools:prod"}}}
      template:
        metadata: {labels: {app: web}}
        spec:
          initContainers: [{name: init, image: " "}]
          containers: [{name: app, image: " "}]
steps:
  - expect:
      writes: [update DeploymentConfig/status images/web]
  - apply:
      apiVersion: image.openshift.io/v1
      kind: ImageStream
      metadata: {namespace: images, name: tools}
      status:
        tags: [{tag: prod, items: [{image: "sha256:cc", dockerImageReference: "reg.test/tools@sha256:cc"}]}]
  - expect:
      lists: {ReplicationController images: [web-1]}
      objects:
        DeploymentConfig images/web:
          spec:
            triggers:
              - imageChangeParams: {lastTriggeredImage: "reg.test/shop@sha256:aa"}
              - imageChangeParams: {lastTriggeredImage: "reg.test/tools@sha256:cc"}
            template:
              spec:
                initContainers: [{image: "reg.test/tools@sha256:cc"}]
                containers: [{image: "reg.test/shop@sha256:aa"}]
  - delete: ImageStream images/tools
  - restart
  - expect:
      writes: []
---
name: "image-trigger 3 and 5: an annotated Deployment follows a tag, locally if told to, until it is paused"
include: [_trigger.yaml, _follower.yaml]
steps:
  - patch:
      ImageStream images/shop:
        status: {tags: [{tag: prod, items: [{image: "sha256:bb", dockerImageReference: "reg.test/shop@sha256:bb"}]}]}
  - expect:
      objects:
        Deployment a/shop: {spec: {template: {spec: {containers: [{image: proxy}, {image: "reg.test/shop@sha256:bb"}]}}}}
  - patch:
      ImageStream images/shop:
        spec: {tags: [{name: prod, referencePolicy: {type: Local}}]}
        status: {dockerImageRepository: "int.test:5000/images/shop"}
  - expect:
      objects:
        Deployment a/shop: {spec: {template: {spec: {containers: [{}, {image: "int.test:5000/images/shop@sha256:bb"}]}}}}
  - patch:
      Deployment a/shop:
        metadata:
          annotations:
            image.openshift.io/triggers: >-
              [{"from": {"kind": "ImageStreamTag", "name": "shop:prod", "namespace": "images"},
              "fieldPath": "spec.template.spec.containers[1].image", "paused": true}]
  - patch:
      ImageStream images/shop: {spec: {tags: null}}
  - expect:
      writes: []
---
name: "image-trigger 4: a moved tag starts one build"
include: [_trigger.yaml]
settings:
  imageTriggerTargets: [buildconfigs]
given:
  - apiVersion: build.openshift.io/v1
    kind: BuildConfig
    metadata: {namespace: images, name: api}
    spec:
      triggers: [{type: ImageChange}]
      strategy: {sourceStrategy: {from: {kind: ImageStreamTag, name: "shop:prod"}}}
    status:
      lastVersion: 4
      imageChangeTriggers: [{from: {name: "shop:prod"}, lastTriggeredImageID: "reg.test/shop@sha256:aa"}]
steps:
  - expect:
      writes: []
  - patch:
      ImageStream images/shop:
        status: {tags: [{tag: prod, items: [{image: "sha256:bb", dockerImageReference: "reg.test/shop@sha256:bb"}]}]}
  - expect:
      items:
        Build images:
          - metadata: {name: api-5}
            spec:
              triggeredBy: [{message: Image change, imageChangeBuild: {imageID: "reg.test/shop@sha256:bb"}}]
              strategy: {sourceStrategy: {from: {kind: DockerImage, name: "reg.test/shop@sha256:bb"}}}
  - patch:
      ImageStream images/shop: {metadata: {labels: {team: a}}}
  - expect:
      writes: []
---
name: "image-trigger: a stream of another namespace is followed only by those who may pull from it"
include: [_trigger.yaml, _follower.yaml]
given:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: images, name: puller}, subjects: []}
steps:
  - expect:
      writes: []
      events: [{type: Warning, reason: ImageTriggerForbidden, object: Deployment a/shop}]
      requeues: {"deployments:a/shop": 30s}
---
name: "image-trigger: a malformed annotation is reported on its workload"
include: [_trigger.yaml, _follower.yaml]
given:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a, name: shop, annotations: {image.openshift.io/triggers: "[{"}}}
steps:
  - expect:
      writes: []
      events: [{type: Warning, reason: InvalidImageTrigger, object: Deployment a/shop}]
      errors:
        "deployments:a/shop": {$contains: image.openshift.io/triggers}
