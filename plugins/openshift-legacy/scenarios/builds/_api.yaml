crds: [../../../../deploy/crds/openshift]
settings:
  controllers: [openshift.io/build-config-change]
given:
  - apiVersion: build.openshift.io/v1
    kind: BuildConfig
    metadata: {namespace: a, name: api, labels: {team: a}}
    spec:
      triggers: [{type: ConfigChange}]
      source: {git: {uri: "https://git.test/api"}}
      strategy: {sourceStrategy: {from: {name: "node:20"}}}
