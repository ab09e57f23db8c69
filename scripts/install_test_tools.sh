#!/usr/bin/env bash
# Installs what the live and browser tests need beyond pip. Where it cannot, those tests are skipped.
set -euo pipefail
tools=$1  # an absolute path

missing=()
command -v chromium >/dev/null || command -v google-chrome >/dev/null || missing+=(chromium)
command -v ffmpeg >/dev/null || missing+=(ffmpeg)
command -v mosquitto >/dev/null || missing+=(mosquitto)
if [ ${#missing[@]} -gt 0 ]; then
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
  else
    echo "Install ${missing[*]} to run the tests that need it." >&2
  fi
fi

if ! command -v mediamtx >/dev/null && [ ! -x "$tools/bin/mediamtx" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge mediamtx
  else
    echo "Install mediamtx, or micromamba to fetch it, to run the RTSP and HLS tests." >&2
  fi
fi
