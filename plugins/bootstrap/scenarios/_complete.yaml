steps:
  - patch:
      PlatformOperators config: {status: {created: true}}
  - patch:
      PlatformConfig config: {status: {created: true}}
  - expect:
      writes: {$length: 3}
      controllers: {bundle: {status: apply is complete}}
