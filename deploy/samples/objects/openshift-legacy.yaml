apiVersion: v1
kind: Namespace
metadata: {name: legacy, labels: {team: legacy}}
spec: {finalizers: [kubernetes, openshift.io/origin]}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {addresses: [{type: InternalIP, address: 198.51.100.1}]}
---
apiVersion: v1
kind: Service
metadata:
  namespace: legacy
  name: web
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: web-tls
    idling.alpha.openshift.io/idled-at: "2026-01-01T00:00:00Z"
spec: {type: LoadBalancer, ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Event
metadata: {namespace: legacy, name: traffic}
involvedObject: {kind: Service, namespace: legacy, name: web}
reason: NeedPods
lastTimestamp: "2026-01-01T00:05:00Z"
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: legacy, name: web}
spec:
  rules:
    - host: www.example.test
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: legacy, name: streams}
spec: {hard: {openshift.io/imagestreams: "5"}}
---
apiVersion: quota.openshift.io/v1
kind: ClusterResourceQuota
metadata: {name: legacy}
spec:
  selector: {labels: {matchLabels: {team: legacy}}}
  quota: {hard: {pods: "10"}}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {namespace: legacy, name: base}
spec:
  tags: [{name: "1", reference: true, from: {kind: DockerImage, name: "registry.example.test/base:1"}}]
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {namespace: legacy, name: web}
spec:
  triggers: [{type: ConfigChange}]
  strategy: {sourceStrategy: {from: {kind: ImageStreamTag, name: "base:1"}}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {namespace: legacy, name: web}
spec:
  replicas: 2
  triggers:
    - {type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {name: "base:1"}}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: " "}]}
