// For a main that asks about the chip.
#pragma once
#include <string>

#include "../../../host/platform.h"

#ifndef SOC_VERSION  // which the build sets for GetInstance, where it decides nothing
#define SOC_VERSION ""
#endif

inline npusim::Chip& npusim::chip() {
    static Chip only = {__NPU_ARCH__, NPUSIM_CORES, NPUSIM_AI_CORES, NPUSIM_TILING_UB_BYTES, NPUSIM_L2_BYTES, 0, NPUSIM_SYSTEM_WORKSPACE_BYTES};
    return only;
}
