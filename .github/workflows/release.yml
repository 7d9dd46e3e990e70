# purser update takes only what this file published, from a tag, in the repository that released the installed version.
# Renaming the file, or letting another workflow call it, breaks that.
name: Release

on:
  push: { tags: ["v*"] }

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  # The dependencies run here, where there is no right to publish.
  pack:
    needs: ci
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with: { node-version: 24, package-manager-cache: false }
      - run: npm ci --ignore-scripts
      - run: mkdir release && node scripts/release-notes.ts "$GITHUB_REF_NAME" >release/notes.md
      - run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm pack --pack-destination release && cp dist/sbom.cdx.json release/
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with: { name: release, path: release, if-no-files-found: error }

  publish:
    needs: pack
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      attestations: write
      contents: write
      id-token: write
    env:
      PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with: { name: release }
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with: { node-version: 24, package-manager-cache: false }
      - uses: actions/attest-sbom@c604332985a26aa8cf1bdc465b92731239ec6b9e # v4.1.0
        with: { subject-path: purser-*.tgz, sbom-path: sbom.cdx.json }
      - run: npm publish ./purser-*.tgz --provenance --access public --tag "$TAG"
        env:
          TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
      - run: >
          gh release create "$GITHUB_REF_NAME" ./purser-*.tgz sbom.cdx.json
          --verify-tag --notes-file notes.md --prerelease="$PRERELEASE"
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
