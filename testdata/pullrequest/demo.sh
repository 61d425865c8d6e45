#!/bin/sh
# Commits this folder to a temporary repository, applies change.patch, and
# runs "perfvet compare HEAD" there. Arguments are passed on as flags.
set -e
here=$(cd "$(dirname "$0")" && pwd)
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
go -C "$here/../.." build -o "$tmp/perfvet" ./cmd/perfvet
mkdir "$tmp/slug"
cd "$tmp/slug"
cp "$here/go.mod" "$here"/*.go .
git init -q
git add .
git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit -q -n -m 'Add slug'
git apply "$here/change.patch"
"$tmp/perfvet" compare "$@" HEAD
