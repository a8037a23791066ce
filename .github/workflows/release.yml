# Pushing the tag v1.2.3 releases that version. A run by hand builds and tests, and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

env:
  KNNIDW_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  sources:
    name: The sdist and the C files
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pipx run build --sdist
      - run: python -m pip install dist/*.tar.gz
      - run: python -P -m knnidw.vendor c-library
      - name: The tag names the package's version
        if: github.event_name == 'push'
        run: test -f "dist/knnidw-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: package-sdist
          path: dist
      - uses: actions/upload-artifact@v7
        with:
          name: c-library
          path: c-library

  wheels:
    needs: sources
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: package-sdist
      - name: Build from the sdist, and test
        shell: bash
        run: pipx run cibuildwheel==4.4.0 knnidw-*.tar.gz
      - uses: actions/upload-artifact@v7
        with:
          name: package-${{ matrix.os }}
          path: wheelhouse

  github-release:
    needs: wheels
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: files
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" files/* --clobber

  pypi:
    needs: wheels
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write # trusted publishing
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
