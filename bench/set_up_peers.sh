#!/usr/bin/env bash
# Makes an environment with current versions of the peers, in Python and R, in the given folder.
set -euo pipefail
folder=$1
[ -x "$folder/bin/python" ] && [ -d "$folder/lib/R/library/glmnet" ] && exit
command -v micromamba >/dev/null || { echo "The peers come from conda-forge, by micromamba." >&2 && exit 1; }
micromamba create -y -q -p "$(realpath -m "$folder")" -c conda-forge \
  python scikit-learn 'pytorch=*=cpu_generic*' 'libblas=*=*openblas' r-base r-glmnet 
