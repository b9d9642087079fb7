# `make manifests` writes this file from the chart. Plugins come from the ConfigMap davit-plugins, which you make.
apiVersion: v1
kind: Namespace
metadata:
  name: davit-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: plugins.davit.dev
spec:
  group: davit.dev
  scope: Cluster
  names: {kind: Plugin, plural: plugins, singular: plugin}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Version, type: string, jsonPath: .status.version}
        - {name: Holder, type: string, jsonPath: .status.holder}
        - {name: Last error, type: string, jsonPath: .status.lastError}
      schema:
        openAPIV3Schema:
          description: What a Davit host last reported of a plugin. Changing it has no effect.
          type: object
          properties:
            status:
              type: object
              properties:
                state: {type: string}
                reason: {type: string, description: Why it is not running.}
                version: {type: string}
                digest: {type: string}
                holder: {type: string, description: The replica that holds its Lease.}
                lastError: {type: string}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: davit
  namespace: "davit-system"
  labels:
    app.kubernetes.io/name: davit
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: davit
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: davit
  namespace: "davit-system"
  labels:
    app.kubernetes.io/name: davit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {"name":"davit:davit-system"}
rules: [{"apiGroups":["authentication.k8s.io"],"resources":["tokenreviews"],"verbs":["create"]},{"apiGroups":["authorization.k8s.io"],"resources":["subjectaccessreviews"],"verbs":["create"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {"name":"davit:davit-system"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "davit:davit-system"}
subjects: [{kind: ServiceAccount, name: "davit", namespace: "davit-system"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {"name":"davit:davit-system","namespace":"davit-system"}
rules: [{"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["get","list","watch","create","patch","delete"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {"name":"davit:davit-system","namespace":"davit-system"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "davit:davit-system"}
subjects: [{kind: ServiceAccount, name: "davit", namespace: "davit-system"}]
---
apiVersion: v1
kind: Service
metadata:
  name: davit
  namespace: "davit-system"
  labels:
    app.kubernetes.io/name: davit
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: davit
  ports:
    - {name: https, port: 9443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: davit
  namespace: "davit-system"
  labels:
    app.kubernetes.io/name: davit
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: davit
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: davit
    spec:
      serviceAccountName: davit
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: davit
      containers:
        - name: davit
          image: "davit:0.2.0"
          imagePullPolicy: "IfNotPresent"
          args:
            - run
            - /etc/davit/plugins
            - --host-namespace=davit-system
            - --log-format=json
            - --listen=127.0.0.1:9440
            - --listen=0.0.0.0:9443
          env:
            - {name: DAVIT_CACHE, value: /var/cache/davit}
          ports:
            - {name: https, containerPort: 9443}
          startupProbe:
            httpGet: {path: /healthz, port: https}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: https}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {"requests":{"cpu":"50m","memory":"128Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: plugins, mountPath: /etc/davit/plugins, readOnly: true}
            - {name: cache, mountPath: /var/cache/davit}
      volumes:
        - {"configMap":{"name":"davit-plugins","optional":true},"name":"plugins"}
        - {name: cache, emptyDir: {sizeLimit: 2Gi}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: davit-leases-davit-system
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: davit, namespace: "davit-system"}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, patch, delete]
          namespaces: ["davit-system"]
