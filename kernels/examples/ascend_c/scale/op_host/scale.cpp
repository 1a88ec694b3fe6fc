// y = factor * x, as an operator project. Key 0 has one buffer a queue, and key 1 has two.
//
//   npusim run scale --platform a2 --shape 4096x4096 --dtype float16 --attr factor=3
#include "log/log.h"
#include "register/op_def_registry.h"
#include "scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint64_t TILE_BYTES = 32768, LINE_BYTES = 512;

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const uint64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    OP_CHECK_IF(length == 0, OP_LOGE(context, "x is empty"), return ge::GRAPH_FAILED);
    const uint64_t width = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType()), line = LINE_BYTES / width;
    const uint64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    const uint64_t share = ((length + cores - 1) / cores + line - 1) / line * line;

    ScaleTilingData tiling;
    tiling.set_length(length);
    tiling.set_share(share);
    tiling.set_tile(TILE_BYTES / width);
    tiling.set_factor(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim((length + share - 1) / share);
    context->SetTilingKey(share * width > TILE_BYTES);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}
}

namespace ops {
class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("factor").AttrType(OPTIONAL).Float(2.0);
        SetInferShape(optiling::InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Scale);
}
