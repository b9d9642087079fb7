name: "build 1 and 2: a Build gets its pod and ConfigMaps, and follows the pod to its end"
include: [_shop.yaml]
steps:
  - expect:
      writes:
        - create Pod a/shop-1-build
        - create ConfigMap a/shop-1-ca
        - create ConfigMap a/shop-1-sys-config
        - create ConfigMap a/shop-1-global-ca
        - update Build a/shop-1
      objects:
        Build a/shop-1:
          metadata: {annotations: {openshift.io/build.pod-name: shop-1-build}}
          spec: {serviceAccount: null}
          status:
            phase: Pending
            outputDockerImageReference: reg.test/a/shop:v1
            conditions: [{type: New, status: "False"}, {type: Pending, status: "True"}]
        ConfigMap a/shop-1-ca: {metadata: {ownerReferences: [{kind: Pod, name: shop-1-build, controller: null}]}}
        Pod a/shop-1-build:
          metadata:
            labels: {openshift.io/build.name: shop-1}
            ownerReferences: [{kind: Build, name: shop-1, controller: true}]
          spec:
            serviceAccountName: builder
            restartPolicy: Never
            activeDeadlineSeconds: 604800
            nodeSelector: {kubernetes.io/os: linux}
            volumes: {$not: {$contains: {name: node-pullsecrets}}}
            initContainers:
              - {name: git-clone, args: [openshift-git-clone, --v=0], securityContext: {privileged: false}}
              - {name: manage-dockerfile}
            containers:
              - name: docker-build
                image: quay.io/openshift/origin-docker-builder:latest
                securityContext: {privileged: true}
                env:
                  $contains:
                    - {name: BUILD, value: {$json: {kind: Build, spec: {serviceAccount: builder}}}}
                    - {name: SOURCE_URI, value: "https://git.test/shop"}
                    - {name: SOURCE_REF, value: main}
                    - {name: BUILD_STORAGE_CONF_PATH, value: /var/run/configs/openshift.io/build-system/storage.conf}
  - patch:
      Pod a/shop-1-build: {status: {phase: Running, startTime: "2026-03-01T10:00:00Z"}}
  - expect:
      events: [{type: Normal, reason: BuildStarted, object: Build a/shop-1}]
      objects:
        Build a/shop-1: {status: {phase: Running, startTimestamp: "2026-03-01T10:00:00Z"}}
  - advance: 90s
  - patch:
      Pod a/shop-1-build:
        status:
          phase: Succeeded
          containerStatuses: [{name: docker-build, image: i, imageID: i, state: {terminated: {exitCode: 0}}}]
  - expect:
      events: [{reason: BuildCompleted}]
      objects:
        Build a/shop-1: {status: {phase: Complete, completionTimestamp: "2026-03-01T10:01:30Z", duration: 90000000000}}
  - restart
  - expect:
      writes: []
---
name: "build 2: a pod that succeeds with no container statuses is an error"
include: [_shop.yaml]
steps:
  - patch:
      Pod a/shop-1-build: {status: {phase: Succeeded}}
  - expect:
      objects:
        Build a/shop-1: {status: {phase: Error, reason: NoBuildContainerStatus}}
---
name: "build 3: Serial builds start one at a time, in order"
include: [_shop.yaml]
steps:
  - patch:
      Pod a/shop-1-build: {status: {phase: Running}}
  - apply:
      - apiVersion: build.openshift.io/v1
        kind: Build
        metadata:
          {namespace: a, name: shop-3, labels: &labels {openshift.io/build-config.name: shop}, annotations: {openshift.io/build.number: "3"}}
        spec: {strategy: {type: Docker}}
      - apiVersion: build.openshift.io/v1
        kind: Build
        metadata: {namespace: a, name: shop-2, labels: *labels, annotations: {openshift.io/build.number: "2"}}
        spec: {strategy: {type: Docker}}
  - expect:
      lists: {Pod a: [shop-1-build]}
  - patch:
      Pod a/shop-1-build:
        status:
          phase: Failed
          containerStatuses: [{name: docker-build, image: i, imageID: i, state: {terminated: {exitCode: 1, message: "a\nb\n"}}}]
  - expect:
      lists: {Pod a: [shop-1-build, shop-2-build]}
      objects:
        Build a/shop-1: {status: {phase: Failed, reason: GenericBuildFailed, logSnippet: "a\nb"}}
---
name: "build 3: SerialLatestOnly cancels the older builds that wait"
include: [_shop.yaml]
steps:
  - patch:
      Pod a/shop-1-build: {status: {phase: Running}}
  - apply:
      - apiVersion: build.openshift.io/v1
        kind: Build
        metadata:
          namespace: a
          name: shop-2
          labels: &labels {openshift.io/build-config.name: shop, openshift.io/build.start-policy: SerialLatestOnly}
          annotations: {openshift.io/build.number: "2"}
        spec: {strategy: {type: Docker}}
      - apiVersion: build.openshift.io/v1
        kind: Build
        metadata: {namespace: a, name: shop-3, labels: *labels, annotations: {openshift.io/build.number: "3"}}
        spec: {strategy: {type: Docker}}
  - expect:
      lists: {Pod a: [shop-1-build]}
      objects:
        Build a/shop-2: {status: {phase: Cancelled, reason: CancelledBuild}}
  - patch:
      Pod a/shop-1-build: {status: {phase: Failed}}
  - expect:
      lists: {Pod a: [shop-1-build, shop-3-build]}
---
name: "build 4: a build waits for the stream that it pushes to"
include: [_shop.yaml]
given:
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: shop-1}
    spec: {output: {to: {kind: ImageStreamTag, name: "shop:dev"}}}
steps:
  - expect:
      objects:
        Build a/shop-1: {status: {phase: New, reason: InvalidOutputReference}}
  - apply:
      apiVersion: image.openshift.io/v1
      kind: ImageStream
      metadata: {namespace: a, name: shop}
      status: {dockerImageRepository: reg.test/a/shop}
  - expect:
      objects:
        Build a/shop-1: {status: {phase: Pending, reason: null, outputDockerImageReference: "reg.test/a/shop:dev"}}
---
name: "build 5: a deleted pod is an error"
include: [_shop.yaml]
steps:
  - patch:
      Pod a/shop-1-build: {status: {phase: Running}}
  - delete: Pod a/shop-1-build
  - expect:
      objects:
        Build a/shop-1: {status: {phase: Error, reason: BuildPodDeleted}}
---
name: "build 5: a cancelled build loses its pod"
include: [_shop.yaml]
steps:
  - patch:
      Pod a/shop-1-build: {status: {phase: Running}}
  - patch:
      Build a/shop-1: {status: {cancelled: true}}
  - expect:
      events: {$contains: {reason: BuildCancelled}}
      objects:
        Pod a/shop-1-build: null
        Build a/shop-1: {status: {phase: Cancelled}}
---
name: "build: secrets are chosen, defaults and overrides applied, and only safe variables reach the builder"
include: [_shop.yaml]
settings:
  buildDefaults:
    env: [{name: HTTP_PROXY, value: "http://proxy.test"}, {name: A, value: default}]
    nodeSelector: {pool: builds}
  buildOverrides:
    forcePull: true
    nodeSelector: {kubernetes.io/os: windows}
  buildFiles:
    registryCAs: {reg.test..5000: PEM}
given:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: a, name: builder}, imagePullSecrets: [{name: hub}, {name: reg}]}
  - apiVersion: v1
    kind: Secret
    metadata: {namespace: a, name: hub}
    type: kubernetes.io/dockercfg
    stringData: {.dockercfg: '{"https://index.docker.io/v1/": {"auth": "dTpw"}}'}
  - apiVersion: v1
    kind: Secret
    metadata: {namespace: a, name: reg}
    type: kubernetes.io/dockerconfigjson
    stringData: {.dockerconfigjson: '{"auths": {"reg.test": {"auth": "dTpw"}}}'}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: flags}, data: {b: from a map}}
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: shop-1}
    spec:
      strategy:
        type: Source
        sourceStrategy:
          from: {kind: DockerImage, name: "node:20"}
          env:
            - {name: A, value: own}
            - {name: B, valueFrom: {configMapKeyRef: {name: flags, key: b}}}
            - {name: LD_PRELOAD, value: $(A) $(B)}
steps:
  - expect:
      objects:
        Build a/shop-1: {spec: {output: {pushSecret: {name: reg}}}}
        Pod a/shop-1-build:
          spec:
            nodeSelector: {pool: builds, kubernetes.io/os: linux}
            volumes:
              $contains:
                - {name: reg-push, secret: {secretName: reg, defaultMode: 384}}
                - {name: hub-pull}
                - {name: build-ca-bundles, configMap: {items: [{key: reg.test..5000, path: "certs.d/reg.test:5000/ca.crt"}]}}
            containers:
              - name: sti-build
                env:
                  $not: {$contains: {name: LD_PRELOAD}}
                  $contains:
                    - {name: HTTP_PROXY, value: "http://proxy.test"}
                    - {name: ALLOWED_UIDS, value: 1-}
                    - name: BUILD
                      value:
                        $json:
                          spec:
                            strategy:
                              sourceStrategy: {forcePull: true, env: {$contains: {name: LD_PRELOAD, value: own from a map}}}
---
name: "build: a missing input is listed, and checked again"
include: [_shop.yaml]
given:
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: shop-1}
    spec: {source: {configMaps: [{configMap: {name: settings}}]}}
steps:
  - expect:
      objects:
        Build a/shop-1: {status: {phase: New, reason: GenericBuildFailed, message: {$contains: 'ConfigMap "settings"'}}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: settings}}
  - advance: 10s
  - expect:
      objects:
        Build a/shop-1: {status: {phase: Pending}}
---
name: "build: Custom is off, another's pod is left alone, and a malformed Build says why"
include: [_shop.yaml]
given:
  - {apiVersion: v1, kind: Pod, metadata: {namespace: a, name: shop-1-build}, spec: {containers: [{name: c, image: i}]}}
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: custom}
    spec: {strategy: {customStrategy: {from: {kind: DockerImage, name: any}}}}
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: odd}
    spec: {strategy: {dockerStrategy: {from: [1], env: 7}}, source: text, output: [1]}
    status: {conditions: {a: 1}}
steps:
  - expect:
      lists: {Pod a: [shop-1-build]}
      errors:
        a/custom: {$contains: allowedStrategies}
      objects:
        Build a/shop-1: {status: {phase: Error, reason: BuildPodExists}}
        Build a/custom: {status: {phase: New, reason: CannotCreateBuildPodSpec}}
        Build a/odd: {status: {phase: New, reason: InvalidImageReference}}
---
name: "build: on OpenShift the server keeps the conditions, and Custom builds run"
include: [_shop.yaml, ../_native.yaml]
given:
  - apiVersion: build.openshift.io/v1
    kind: Build
    metadata: {namespace: a, name: shop-1}
    spec: {strategy: {type: Custom, customStrategy: {from: {kind: DockerImage, name: tools}, env: [{name: A, value: b}]}}}
steps:
  - expect:
      objects:
        Build a/shop-1: {status: {phase: Pending, conditions: null}}
        Pod a/shop-1-build:
          spec:
            initContainers: null
            containers:
              - name: custom-build
                image: tools
                env: {$contains: [{name: A}, {name: OUTPUT_REGISTRY, value: reg.test}, {name: OUTPUT_IMAGE, value: "a/shop:v1"}]}
