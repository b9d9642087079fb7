crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/cluster-quota-reconciliation]
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: red-1, labels: {team: red}}}
  - apiVersion: quota.openshift.io/v1
    kind: ClusterResourceQuota
    metadata: {name: red}
    spec:
      selector: {labels: {matchLabels: {team: red}}}
      quota: {hard: {pods: "10", requests.cpu: "4"}}
