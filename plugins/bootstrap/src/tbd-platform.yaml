# The configuration operator of the TBD platform, as github.com/tbd-paas/platform-bootstrapper (Apache-2.0) installs it.
# The last item is the PlatformConfig that the settings fill in.
apiVersion: v1
kind: List

definitions:
  - &namespace tbd-operators-system
  - &common
    app: platform-config-operator
    app.kubernetes.io/name: platform-config-operator
    app.kubernetes.io/component: platform-config-operator
    app.kubernetes.io/part-of: platform
    capabilities.tbd.io/capability: platform-config-operator
    capabilities.tbd.io/platform-version: unstable
  - &managed
    <<: *common
    app.kubernetes.io/version: v0.0.1
    capabilities.tbd.io/version: v0.0.1
    app.kubernetes.io/instance: manager
    app.kubernetes.io/managed-by: platform-bootstrapper
  - &labels {<<: *managed, app.kubernetes.io/created-by: platform-bootstrapper}
  - &pod-labels {<<: *labels, control-plane: controller-manager}
  - &config
    name: config
    labels: {<<: *common, app.kubernetes.io/version: unstable, capabilities.tbd.io/version: unstable}
    annotations:
      operator-builder.nukleros.io/ready-path: .status.created
      operator-builder.nukleros.io/ready-value: "true"

  - &text {type: string}
  - &flag {type: boolean}
  - &size {type: string, default: small}
  - &version {name: v1alpha1, served: true, storage: true, subresources: {status: {}}}
  - &fields
    apiVersion: *text
    kind: *text
    metadata: {type: object}
    status:
      type: object
      properties:
        created: *flag
        dependenciesSatisfied: *flag
        conditions:
          type: array
          items:
            type: object
            required: [lastModified, message, phase, state]
            properties:
              phase: *text
              state: {type: string, enum: [Complete, Reconciling, Failed, Pending]}
              message: *text
              lastModified: *text
        resources:
          type: array
          items:
            type: object
            required: [group, kind, name, namespace, version]
            properties:
              group: *text
              version: *text
              kind: *text
              namespace: *text
              name: *text
              condition:
                type: object
                required: [created]
                properties: {created: *flag, message: *text, lastModified: *text}

  - &rw [create, delete, get, list, patch, update, watch]
  - &rw-all [create, delete, deletecollection, get, list, patch, update, watch]
  - &rw-without-patch [create, delete, get, list, update, watch]
  - &metrics {nonResourceURLs: [/metrics], verbs: [get]}
  - &token-reviews {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - &access-reviews {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - &leases {apiGroups: [coordination.k8s.io], resources: [leases], verbs: *rw}
  - &subjects [{kind: ServiceAccount, name: platform-config-operator-controller-manager, namespace: *namespace}]
  - &confined {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}

items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: platformoperators.deploy.platform.tbd.io, labels: *labels}
    spec:
      group: deploy.platform.tbd.io
      scope: Cluster
      names:
        {kind: PlatformOperators, listKind: PlatformOperatorsList, plural: platformoperators, singular: platformoperators}
      versions:
        - <<: *version
          schema:
            openAPIV3Schema:
              type: object
              properties:
                <<: *fields
                spec: {type: object, properties: {namespace: {type: string, default: *namespace}}}

  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: platformconfigs.deploy.platform.tbd.io, labels: *labels}
    spec:
      group: deploy.platform.tbd.io
      scope: Cluster
      names: {kind: PlatformConfig, listKind: PlatformConfigList, plural: platformconfigs, singular: platformconfig}
      versions:
        - <<: *version
          schema:
            openAPIV3Schema:
              type: object
              properties:
                <<: *fields
                spec:
                  type: object
                  properties:
                    platform:
                      type: object
                      properties:
                        certificates:
                          type: object
                          properties:
                            namespace: {type: string, default: tbd-certificates-system}
                            deploymentSize: *size
                        identity:
                          type: object
                          properties:
                            namespace: {type: string, default: tbd-identity-system}
                            deploymentSize: *size
                    cloud:
                      type: object
                      properties:
                        type: {type: string, enum: [aws], default: aws}
                        local: {type: boolean, default: true}

  - apiVersion: v1
    kind: ServiceAccount
    metadata: {namespace: *namespace, name: platform-config-operator-controller-manager, labels: *labels}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {namespace: *namespace, name: platform-config-operator-leader-election-role, labels: *labels}
    rules:
      - {apiGroups: [""], resources: [configmaps], verbs: *rw}
      - *leases
      - {apiGroups: [""], resources: [events], verbs: [create, patch]}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: *namespace, name: platform-config-operator-leader-election-rolebinding, labels: *labels}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: platform-config-operator-leader-election-role}
    subjects: *subjects

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: platform-config-operator-metrics-reader, labels: *labels}
    rules: [*metrics]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: platform-config-operator-proxy-role, labels: *labels}
    rules: [*token-reviews, *access-reviews]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: platform-config-operator-manager-role, labels: *labels}
    rules:
      - *metrics
      - *token-reviews
      - *access-reviews
      - *leases
      - {apiGroups: [""], resources: [configmaps, namespaces, secrets, serviceaccounts, services], verbs: *rw}
      - {apiGroups: [""], resources: [endpoints], verbs: [get, list, watch]}
      - {apiGroups: [""], resources: [pods], verbs: [create, delete, get, list, watch]}
      - {apiGroups: [""], resources: [events], verbs: [create, get, patch, update]}
      - {apiGroups: [apps], resources: [deployments], verbs: *rw}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: *rw}
      - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list, patch, update, watch]}
      - apiGroups: [admissionregistration.k8s.io]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        verbs: *rw
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [roles, rolebindings, clusterroles, clusterrolebindings]
        verbs: *rw

      - {apiGroups: [deploy.platform.tbd.io], resources: [platformconfigs, platformoperators], verbs: *rw}
      - apiGroups: [deploy.platform.tbd.io]
        resources: [platformconfigs/status, platformoperators/status]
        verbs: [get, patch, update]
      - {apiGroups: [certificates.platform.tbd.io], resources: [certmanagers, trustmanagers], verbs: *rw}
      - apiGroups: [certificates.platform.tbd.io]
        resources: [certmanagers/status, trustmanagers/status]
        verbs: [get, patch, update]
      - {apiGroups: [identity.platform.tbd.io], resources: [awspodidentitywebhooks], verbs: *rw}
      - {apiGroups: [identity.platform.tbd.io], resources: [awspodidentitywebhooks/status], verbs: [get, patch, update]}

      - {apiGroups: [acme.cert-manager.io], resources: [challenges, orders], verbs: *rw-all}
      - {apiGroups: [acme.cert-manager.io], resources: [challenges/status, orders/status], verbs: [patch, update]}
      - {apiGroups: [acme.cert-manager.io], resources: [challenges/finalizers, orders/finalizers], verbs: [update]}
      - {apiGroups: [cert-manager.io], resources: [certificates, certificaterequests, issuers], verbs: *rw-all}
      - {apiGroups: [cert-manager.io], resources: [clusterissuers], verbs: *rw}
      - apiGroups: [cert-manager.io]
        resources: [certificates/status, certificaterequests/status, clusterissuers/status, issuers/status]
        verbs: [patch, update]
      - apiGroups: [cert-manager.io]
        resources: [certificates/finalizers, certificaterequests/finalizers]
        verbs: [update]
      - {apiGroups: [cert-manager.io], resources: [signers], verbs: [approve]}
      - {apiGroups: [trust.cert-manager.io], resources: [bundles], verbs: [get, list, update, watch]}
      - {apiGroups: [trust.cert-manager.io], resources: [bundles/status], verbs: [patch]}
      - {apiGroups: [trust.cert-manager.io], resources: [bundles/finalizers], verbs: [update]}
      - apiGroups: [certificates.k8s.io]
        resources: [certificatesigningrequests]
        verbs: [create, get, list, update, watch]
      - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/status], verbs: [patch, update]}
      - {apiGroups: [certificates.k8s.io], resources: [signers], verbs: [sign]}

      - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: *rw-without-patch}
      - {apiGroups: [networking.k8s.io], resources: [ingresses/finalizers], verbs: [update]}
      - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: *rw-without-patch}
      - {apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [get, list, watch]}
      - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes/finalizers, gateways/finalizers], verbs: [update]}
      - {apiGroups: [route.openshift.io], resources: [routes/custom-host], verbs: [create]}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: platform-config-operator-proxy-rolebinding, labels: *labels}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: platform-config-operator-proxy-role}
    subjects: *subjects

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: platform-config-operator-manager-rolebinding, labels: *labels}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: platform-config-operator-manager-role}
    subjects: *subjects

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: *namespace, name: platform-config-operator-controller-manager, labels: *pod-labels}
    spec:
      replicas: 1
      selector: {matchLabels: *pod-labels}
      template:
        metadata:
          labels: *pod-labels
          annotations: {kubectl.kubernetes.io/default-container: manager}
        spec:
          serviceAccountName: platform-config-operator-controller-manager
          terminationGracePeriodSeconds: 10
          securityContext: {runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001, runAsNonRoot: true}
          nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: arm64, tbd.io/node-type: platform}
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  podAffinityTerm:
                    topologyKey: kubernetes.io/hostname
                    labelSelector:
                      matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [platform-config-operator]}]
          containers:
            - name: kube-rbac-proxy
              image: gcr.io/kubebuilder/kube-rbac-proxy:v0.13.1
              args:
                - --secure-listen-address=0.0.0.0:8443
                - --upstream=http://127.0.0.1:8080/
                - --logtostderr=true
                - --v=0
              ports: [{name: https, protocol: TCP, containerPort: 8443}]
              resources: {requests: {cpu: 5m, memory: 16Mi}, limits: {memory: 64Mi}}
              securityContext: *confined
            - name: manager
              image: quay.io/tbd-paas/platform-config-operator:v0.0.0-alpha.1
              command: [/manager]
              args: ["--health-probe-bind-address=:8081", "--metrics-bind-address=127.0.0.1:8080", --leader-elect]
              resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 125m, memory: 64Mi}}
              livenessProbe: {httpGet: {path: /healthz, port: 8081}, initialDelaySeconds: 15, periodSeconds: 20}
              readinessProbe: {httpGet: {path: /readyz, port: 8081}, initialDelaySeconds: 5, periodSeconds: 10}
              securityContext: *confined

  - apiVersion: v1
    kind: Service
    metadata:
      namespace: *namespace
      name: platform-config-operator-controller-manager-metrics-service
      labels: *pod-labels
    spec:
      ports: [{name: https, protocol: TCP, port: 8443, targetPort: https}]
      selector: {<<: *managed, control-plane: controller-manager}

  - apiVersion: deploy.platform.tbd.io/v1alpha1
    kind: PlatformOperators
    metadata: *config
    spec: {namespace: *namespace}

  - apiVersion: deploy.platform.tbd.io/v1alpha1
    kind: PlatformConfig
    metadata: *config
    spec:
      platform:
        certificates: {namespace: tbd-certificates-system}
        identity: {namespace: tbd-identity-system}
      cloud: {type: aws}
