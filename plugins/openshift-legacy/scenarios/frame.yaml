name: "frame: each controller is started, skipped or failed, and a missing CRD parks only those that need it"
settings:
  controllers:
    - openshift.io/default-rolebindings
    - openshift.io/serviceaccount
    - openshift.io/ingress-ip
    - openshift.io/ingress-to-route
  ingress: {ingressIPNetworkCIDR: 192.0.2.0/99}
given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
steps:
  - expect:
      state: Running
      errors:
        settings: {$contains: ingress.ingressIPNetworkCIDR}
      controllers:
        $exact:
          openshift.io/default-rolebindings: {state: Running}
          openshift.io/serviceaccount: {state: Skipped, reason: serviceAccount.managedNames is empty}
          openshift.io/ingress-ip: {state: Failed, reason: {$contains: ingress.ingressIPNetworkCIDR}}
          openshift.io/ingress-to-route: {state: Waiting, reason: {$contains: routes.route.openshift.io}}
      lists:
        RoleBinding shop: {$length: 3}
---
name: "frame: it asks only for what the controllers that are on need"
settings:
  controllers: [openshift.io/origin-namespace, -openshift.io/origin-namespace]
steps:
  - expect:
      wants: [{$contains: namespaces}, {$contains: namespaces/finalize}]
---
name: "frame: a name that is off stays off beside a star"
settings:
  controllers: ["*", -openshift.io/sdn]
steps:
  - expect:
      state: Running
      controllers:
        openshift.io/sdn: null
        openshift.io/unidling: {state: Running}
---
name: "frame: an unknown key is named"
settings:
  serviceAccount: {managedName: [builder]}
steps:
  - expect:
      state: Invalid
      reason: {$contains: [serviceAccount, managedName]}
