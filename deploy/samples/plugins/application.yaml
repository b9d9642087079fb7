settings:
  # The demo puts the address of its mock here. For github.com, leave the key out.
  enterpriseUrl: http://127.0.0.1:9441
  argocdUrl: https://argocd.example.com
secrets:
  token: {env: DEMO_GITHUB_TOKEN}
grants:
  http: ["http://127.0.0.1:9441"]
