# A tag such as v0.2.0 publishes the tarball, the image, the chart and the bundled plugins.
# It needs the variables REGISTRY (a host) and REGISTRY_PATH, and the secrets REGISTRY_USER, REGISTRY_PASSWORD,
# COSIGN_KEY and COSIGN_PASSWORD.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-22.04
    env:
      PLACE: ${{ vars.REGISTRY }}/${{ vars.REGISTRY_PATH }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.96.0 --profile minimal --target wasm32-unknown-unknown && rustup default 1.96.0
      - run: make test dist
      - name: Check the tag
        run: test "$(dist/bin/davit --version)" = "davit ${GITHUB_REF_NAME#v}"
      - name: Log in
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          LOGIN: ${{ secrets.REGISTRY_USER }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: printenv PASSWORD | docker login "$REGISTRY" --username "$LOGIN" --password-stdin
      - name: Publish and sign
        env:
          COSIGN_KEY: ${{ secrets.COSIGN_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}
        run: |
          version=${GITHUB_REF_NAME#v}
          docker build -f deploy/Dockerfile -t "$PLACE/davit:$version" .
          docker push "$PLACE/davit:$version"
          docker inspect --format '{{index .RepoDigests 0}}' "$PLACE/davit:$version" > dist/references.txt
          for module in dist/plugins/*.wasm; do
            dist/bin/davit push "$module" "$PLACE/plugins/$(basename "$module" .wasm):$version" >> dist/references.txt
          done
          sed 's|^oci://||' dist/references.txt |
            xargs hack/tool cosign sign --yes --key env://COSIGN_KEY --use-signing-config=false --tlog-upload=false
          sed -i "s|repository: davit|repository: $PLACE/davit|" deploy/chart/values.yaml
          hack/tool helm package deploy/chart --destination dist
          hack/tool helm push "dist/davit-$version.tgz" "oci://$PLACE/charts"
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*.tar.gz dist/*.tgz dist/references.txt
