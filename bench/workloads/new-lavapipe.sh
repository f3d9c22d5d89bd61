#!/usr/bin/env bash
# new-lavapipe.sh COMMAND...: runs it on a lavapipe with Vulkan 1.4, shader objects and ray tracing.
# Any validation is by a layer that knows those.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=bench/workloads/conda.sh
source "$here/conda.sh"

driver=mesa/share/vulkan/icd.d/lvp_icd.$(uname -m).json
layers=validation/share/vulkan/explicit_layer.d
provide "$driver" mesalib=26.2.3
provide "$layers" vulkan-validation-layers=1.4.341
export VK_ICD_FILENAMES=$CACHE/$driver VK_DRIVER_FILES=$CACHE/$driver VK_LAYER_PATH=$CACHE/$layers
# The layer's manifest names its library with no folder.
export LD_LIBRARY_PATH=$CACHE/validation/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
exec "$@"
