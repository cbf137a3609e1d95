# Sourced by the other scripts. Finds the CUDA 12 toolkit at $CUDA_HOME, or else installs the pinned
# one from conda-forge into the user's cache, and points cgo at it.

if [ -z "${CUDA_HOME:-}" ]; then
  CUDA_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/windrow/cuda-12.9.86
  if [ ! -x "$CUDA_HOME/bin/ptxas" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "Set CUDA_HOME to a CUDA 12 toolkit, or install micromamba so that one can be fetched." >&2
      exit 1
    fi
    micromamba create --yes --quiet --prefix "$CUDA_HOME" --override-channels --channel conda-forge \
      cuda-version=12.9 cuda-nvcc-tools=12.9.86 cuda-crt-dev_linux-64 cuda-cudart-dev cuda-driver-dev >&2
  fi
fi

cuda_target=$CUDA_HOME/targets/x86_64-linux
if ! grep -qs '^#define CUDA_VERSION 12' "$cuda_target/include/cuda.h"; then
  echo "CUDA_HOME=$CUDA_HOME holds no CUDA 12 headers, which gorgonia.org/cu needs. Unset it to fetch them." >&2
  exit 1
fi
export PATH=$CUDA_HOME/bin:$CUDA_HOME/nvvm/bin:$PATH
export CGO_ENABLED=1
export CGO_CFLAGS="-O2 -Wno-deprecated-declarations -I$cuda_target/include"
export CGO_LDFLAGS="-L$cuda_target/lib/stubs"
