settings:
  signatureLookaside: {reg.test: "https://other.test", reg.test/acme: "https://store.test/sigs"}
replies:
  http:
    https://reg.test/v2/: {}
    https://store.test/sigs/acme/shop@sha256=*/signature-1: {body: one}
    https://store.test/sigs/acme/shop@sha256=*/signature-2: {body: two}
    https://store.test/sigs/acme/shop@sha256=*/signature-3: {status: 404}
