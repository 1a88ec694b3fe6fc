// The chip, as host code asks about it.
#pragma once

enum class NpuArch { DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003, DAV_3113 = 3113, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xffff };

namespace npusim {
struct Chip {
    int64_t arch, cores, ai_cores, ub_bytes, l2_bytes, hbm_bytes, system_workspace_bytes;
};
Chip& chip();
}

namespace fe {
enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

struct PlatFormInfos {
    uint32_t GetCoreNum() const { return npusim::chip().cores; }
    uint32_t GetCoreNumByType(const std::string& type) const { return type == "VectorCore" ? GetCoreNum() : npusim::chip().ai_cores; }
    void GetLocalMemSize(LocalMemType type, uint64_t& bytes) const {
        const npusim::Chip& chip = npusim::chip();
        bytes = type == LocalMemType::UB ? chip.ub_bytes : type == LocalMemType::L2 ? chip.l2_bytes : type == LocalMemType::HBM ? chip.hbm_bytes : 0;
    }
};
}

namespace platform_ascendc {
using CoreMemType = fe::LocalMemType;
using ::NpuArch;
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950, ASCEND910_93, KIRINX90, KIRIN9030, RESERVED_VERSION };

struct PlatformAscendC {
    explicit PlatformAscendC(const fe::PlatFormInfos* = nullptr) {}
    uint32_t GetCoreNum() const { return npusim::chip().cores; }
    uint32_t GetCoreNumAiv() const { return npusim::chip().cores; }
    uint32_t GetCoreNumAic() const { return npusim::chip().ai_cores; }
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t CalcTschBlockDim(uint32_t blocks, uint32_t, uint32_t) const { return blocks; }
    void GetCoreMemSize(CoreMemType type, uint64_t& bytes) const { fe::PlatFormInfos().GetLocalMemSize(type, bytes); }
    uint32_t GetLibApiWorkSpaceSize() const { return npusim::chip().system_workspace_bytes; }
    NpuArch GetCurNpuArch() const { return NpuArch(npusim::chip().arch); }
    SocVersion GetSocVersion() const {
        switch (GetCurNpuArch()) {
            case NpuArch::DAV_2201: return SocVersion::ASCEND910B;
            case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
            case NpuArch::DAV_3510: return SocVersion::ASCEND950;
            case NpuArch::DAV_3003: return SocVersion::KIRINX90;
            case NpuArch::DAV_3113: return SocVersion::KIRIN9030;
            default: return SocVersion::RESERVED_VERSION;
        }
    }
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC only;
        return &only;
    }
};
}
