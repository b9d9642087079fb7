name: "example 15: a service network without room for DNS is refused"
include: [_base.yaml, _garden.yaml]
settings: {services: [10.41.0.0/29]}
steps:
  - expect:
      state: Invalid
      reason: {$contains: "services[0]: 10.41.0.0/29 is too small"}
      writes: []
---
name: a malformed range is refused by name
include: [_base.yaml]
settings: {blockCIDRs: [10.0.0.0/8, 10.0.0.1]}
steps:
  - expect: {state: Invalid, reason: {$contains: "blockCIDRs[1]: "}}
---
name: a malformed selector is refused by name
include: [_base.yaml]
settings: {additionalNamespaceSelectors: [{matchLabels: {a b: c}}]}
steps:
  - expect: {state: Invalid, reason: {$contains: "additionalNamespaceSelectors[0]: "}}
---
name: a concurrency of zero is refused by name
include: [_base.yaml]
settings: {concurrency: 0}
steps:
  - expect: {state: Invalid, reason: {$contains: "concurrency: "}}
