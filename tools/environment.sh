# The set-up that examples/run, tests/run, benchmarks/run and .ci/run share. They source this file.
# All that it installs with pip goes into .venv in the checkout.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
tools=$root/build/tools

# need_package PACKAGE CHECK...: installs a Debian package unless the check succeeds.
need_package() {
  local package=$1 elevate=()
  shift
  "$@" >/dev/null 2>&1 && return
  [[ $EUID == 0 ]] || elevate=(sudo)
  if ! command -v apt-get >/dev/null || ! "${elevate[@]}" true; then
    echo "gk needs what Debian calls $package. Install that, and run this again." >&2
    exit 1
  fi
  echo "Installing $package" >&2
  [[ -n ${apt_is_updated:-} ]] || "${elevate[@]}" apt-get update -qq >&2
  apt_is_updated=yes
  "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$package" >/dev/null
}

need_micromamba() {
  command -v micromamba >/dev/null && return
  echo "This needs tools from conda-forge. Install micromamba, and run it again." >&2
  exit 1
}

# need_conda FOLDER PLATFORM PACKAGE...: makes that environment, unless it already has those packages.
need_conda() {
  local folder=$tools/$1 platform=$2
  shift 2
  [[ -e $folder/packages && $(<"$folder/packages") == "$*" ]] && return
  need_micromamba
  echo "Installing $*" >&2
  rm -rf "$folder"
  CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --channel conda-forge --platform "$platform" \
    --prefix "$folder" "$@" >/dev/null
  echo "$*" >"$folder/packages"
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

pip_install() { "$venv/bin/python" -m pip install --quiet "$@"; }

# use_environment GROUP...: puts .venv first on the path, with those dependency groups of pyproject.toml.
use_environment() {
  need_package g++ "${CXX:-c++}" --version
  need_package python3-venv python3 -c 'import ensurepip'
  need_package python3-dev python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  export PATH=$venv/bin:$PATH
  local group stamp
  for group; do
    stamp=$venv/group-$group
    [[ $stamp -nt $root/pyproject.toml ]] && continue
    pip_install 'pip>=25.1'
    pip_install --group "$root/pyproject.toml:$group"
    touch "$stamp"
  done
  [[ " $* " != *" build "* ]] || use_kernel_compiler
}

# Fetches what compiles the general kernels, and has builds share its work. It is kept out of site-packages, where gk
# would take it for its own NVRTC.
use_kernel_compiler() {
  export GK_NVRTC_WHEELS=$venv/general-kernels GK_PRECOMPILED=$root/build/precompiled
  [[ $GK_NVRTC_WHEELS -nt $root/pyproject.toml ]] && return
  rm -rf "$GK_NVRTC_WHEELS"
  pip_install --target "$GK_NVRTC_WHEELS" --group "$root/pyproject.toml:general-kernels"
}

# Points CUDA_HOME at the toolkit, or else at its wheels, for the tests that need nvcc and the headers.
use_cuda_toolkit() {
  export CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
  [[ ! -e $CUDA_HOME/include/nvrtc.h ]] || return 0
  use_environment cuda-headers
  CUDA_HOME=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/nvidia/cu13
}

# Points GK_TEST_OLDEST_NVRTC at NVRTC 12.0. It is kept out of site-packages, where gk would find and prefer it.
use_oldest_nvrtc() {
  local folder=$venv/oldest-nvrtc
  export GK_TEST_OLDEST_NVRTC=$folder/nvidia/cuda_nvrtc/lib
  [[ -d $GK_TEST_OLDEST_NVRTC ]] || pip_install --target "$folder" --group "$root/pyproject.toml:oldest-nvrtc"
}

# Builds and installs the package, unless no source has changed since.
install_gk() {
  local stamp=$venv/gk-installed
  local sources=("$root"/{CMakeLists.txt,pyproject.toml,bindings/python,capi,cli,compat,core,kernels,swig})
  [[ -e $stamp && -z $(find "${sources[@]}" -type f -newer "$stamp" ! -name '*.pyc' -print -quit) ]] && return
  echo "Building gk, which takes a few minutes the first time" >&2
  use_environment build
  pip_install --no-build-isolation --config-settings=build-dir="$root/build/wheel" "$root"
  touch "$stamp"
}

# The newest major version of CUDA that the driver supports; nothing if there is no driver.
driver_major() { (nvidia-smi 2>/dev/null || true) | sed -n 's/.*CUDA[A-Z ]* Version: *\([0-9]*\).*/\1/p'; }

# Installs the wheels of cuBLAS, cuSOLVER and cuSPARSE if there is a GPU and gk cannot find them.
fetch_cuda_libraries() {
  local major
  major=$(driver_major)
  [[ -z $major ]] || GK_DEVICE=cuda python -c 'import gk; gk.linalg.inv([[1]])' 2>/dev/null && return
  echo "Fetching cuBLAS, cuSOLVER and cuSPARSE" >&2
  # cuSOLVER's wheel requires the other two.
  if ((major >= 13)); then pip_install 'nvidia-cusolver>=12,<13'; else pip_install nvidia-cusolver-cu12; fi
}

# Installs NVRTC's wheel if there is a GPU and gk finds no NVRTC that suits it.
fetch_nvrtc() {
  local major
  major=$(driver_major)
  [[ -z $major ]] || GK_SPECIALISE=always python -c 'import gk; gk.device("cuda")' 2>/dev/null && return
  echo "Fetching NVRTC" >&2
  if ((major >= 13)); then pip_install 'nvidia-cuda-nvrtc>=13,<14'; else pip_install nvidia-cuda-nvrtc-cu12; fi
}
