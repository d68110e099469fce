#!/usr/bin/env bash
# Unpacks a Debian package's programs into a directory. It installs nothing, and so starts no service.
set -euo pipefail
directory=$1 package=$2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial "$directory"
# Lists of its own, so that it needs no root.
own=(-qq -o "Dir::State::Lists=$work/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o "APT::Sandbox::User=$(id -un)")
apt-get "${own[@]}" update
apt-get "${own[@]}" download "$package"
dpkg -x ./*.deb .
cp usr/bin/* "$directory"
