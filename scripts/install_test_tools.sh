#!/usr/bin/env bash
# Installs what the live and browser tests need beyond pip. Where it cannot, those tests are skipped.
set -euo pipefail
tools=$1  # an absolute path

missing=()
command -v chromium >/dev/null || command -v google-chrome >/dev/null || missing+=(chromium)
command -v firefox >/dev/null || command -v firefox-esr >/dev/null || missing+=(firefox-esr)
command -v nginx >/dev/null || missing+=(nginx-light)
command -v ffmpeg >/dev/null || missing+=(ffmpeg)
command -v mosquitto >/dev/null || missing+=(mosquitto)
if [ ${#missing[@]} -gt 0 ]; then
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
  else
    echo "Install ${missing[*]} to run the tests that need it." >&2
  fi
fi

from_conda=(mediamtx geckodriver)
if ! PATH="$PATH:$tools/bin" type "${from_conda[@]}" >/dev/null 2>&1; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge "${from_conda[@]}"
  else
    echo "Install ${from_conda[*]}, or micromamba to fetch them, to run the RTSP, HLS and Firefox tests." >&2
  fi
fi
