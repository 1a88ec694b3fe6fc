// What an operator's functions are given, and where they leave their answers.
#pragma once

namespace npusim {
using Instances = std::vector<gert::Tensor>;  // none for an absent input, several for a list

// Adds a piece of what __builtin_dump_struct prints to the answer.
void show_field(const char* format, ...);
template <class T> void show_fields(const void* data) { __builtin_dump_struct((const T*)data, show_field); }
}

namespace gert {
struct RuntimeAttrs {
    std::vector<ContinuousVector> values;
    std::vector<bool> is_list;

    size_t GetAttrNum() const { return values.size(); }
    template <class T> const T* GetAttrPointer(size_t index) const {
        return (const T*)(index >= values.size() ? nullptr : is_list[index] ? &values[index] : values[index].GetData());
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
};

struct TilingData {
    alignas(64) char bytes[1 << 17] = {};
    size_t size = 0;

    void* GetData() { return bytes; }
    size_t GetCapacity() const { return sizeof bytes; }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t count) { size = count; }
    template <class T> ge::graphStatus Append(const T& item) { return memcpy(bytes + size, &item, sizeof item), size += sizeof item, 0; }
};

struct AnchorInstanceInfo {
    size_t start, count;
    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

// A plain index counts the tensors that are present, and the others count the declared inputs.
struct ExtendedKernelContext {
    std::string name;
    mutable std::vector<npusim::Instances> inputs, outputs;
    RuntimeAttrs attrs;
    void* compile_info = nullptr;

    static Tensor* find(std::vector<npusim::Instances>& all, size_t index) {
        for (npusim::Instances& some : all) {
            if (index < some.size()) return &some[index];
            index -= some.size();
        }
        return nullptr;
    }
    static size_t total(const std::vector<npusim::Instances>& all, size_t before = -1) {
        size_t count = 0;
        for (size_t at = 0; at < all.size() && at < before; ++at) count += all[at].size();
        return count;
    }
    static const AnchorInstanceInfo* anchor(const std::vector<npusim::Instances>& all, size_t index) {
        return index < all.size() ? new AnchorInstanceInfo{total(all, index), all[index].size()} : nullptr;
    }

    const char* GetNodeName() const { return name.c_str(); }
    const char* GetNodeType() const { return name.c_str(); }
    const RuntimeAttrs* GetAttrs() const { return &attrs; }
    fe::PlatFormInfos* GetPlatformInfo() const { return new fe::PlatFormInfos; }
    const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
    size_t GetComputeNodeInputNum() const { return total(inputs); }
    size_t GetComputeNodeOutputNum() const { return total(outputs); }
    size_t GetInputsNum() const { return total(inputs); }
    size_t GetOutputsNum() const { return total(outputs); }
    size_t GetIrInputsNum() const { return inputs.size(); }
    auto GetInputInstanceInfo(size_t index) const { return anchor(inputs, index); }
    auto GetIrInputInstanceInfo(size_t index) const { return anchor(inputs, index); }
    auto GetOutputInstanceInfo(size_t index) const { return anchor(outputs, index); }
    auto GetIrOutputInstanceInfo(size_t index) const { return anchor(outputs, index); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return find(outputs, index); }

    const Tensor* GetInputTensor(size_t index) const { return find(inputs, index); }
    const Tensor* GetDynamicInputTensor(size_t index, size_t item) const {
        return index < inputs.size() && item < inputs[index].size() ? &inputs[index][item] : nullptr;
    }
    const Tensor* GetOptionalInputTensor(size_t index) const { return GetDynamicInputTensor(index, 0); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return GetDynamicInputTensor(index, 0); }

// One fact about an input, by each of the four ways to name it.
#define NPUSIM_INPUT_FACT(Fact, read)                                                                       \
    auto GetInput##Fact(size_t index) const { return read(GetInputTensor(index)); }                         \
    auto GetOptionalInput##Fact(size_t index) const { return read(GetOptionalInputTensor(index)); }         \
    auto GetRequiredInput##Fact(size_t index) const { return read(GetRequiredInputTensor(index)); }         \
    auto GetDynamicInput##Fact(size_t index, size_t item) const { return read(GetDynamicInputTensor(index, item)); }
    NPUSIM_INPUT_FACT(Desc, static_cast<const CompileTimeTensorDesc*>)
};

struct TilingParseContext : ExtendedKernelContext {
    template <class T> T* GetCompiledInfo() const { return (T*)compile_info; }
    const char* GetCompiledJson() const { return "{}"; }
};

struct InferShapeContext : ExtendedKernelContext {
    static const Shape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetStorageShape() : nullptr; }
    NPUSIM_INPUT_FACT(Shape, shape_of)
    Shape* GetOutputShape(size_t index) const { return const_cast<Shape*>(shape_of(find(outputs, index))); }
};

struct InferShapeRangeContext : ExtendedKernelContext {
    const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
    Range<Shape>* GetOutputShapeRange(size_t) const { return nullptr; }
};

struct InferDataTypeContext : ExtendedKernelContext {
    static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->type : ge::DT_UNDEFINED; }
    NPUSIM_INPUT_FACT(DataType, type_of)
    ge::DataType GetOutputDataType(size_t index) const { return type_of(find(outputs, index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) const {
        Tensor* tensor = find(outputs, index);
        return tensor ? (tensor->type = type, ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }
};

struct TilingContext : ExtendedKernelContext {
    uint64_t key = 0;
    uint32_t blocks = 0, schedule_mode = 0;
    size_t workspaces[16] = {};
    TilingData data;
    void (*show)(const void*) = nullptr;

    static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
    NPUSIM_INPUT_FACT(Shape, shape_of)
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(find(outputs, index)); }
    const void* GetCompileInfo() const { return compile_info; }
    template <class T> const T* GetCompileInfo() const { return (const T*)compile_info; }
    int32_t GetDeterministic() const { return 0; }

    ge::graphStatus SetTilingKey(uint64_t value) { return key = value, 0; }
    uint64_t GetTilingKey() const { return key; }
    ge::graphStatus SetBlockDim(uint32_t value) { return blocks = value, 0; }
    ge::graphStatus SetSimdNumBlocks(uint32_t value) { return SetBlockDim(value); }
    uint32_t GetBlockDim() const { return blocks; }
    ge::graphStatus SetScheduleMode(uint32_t value) { return schedule_mode = value, 0; }
    ge::graphStatus SetNeedAtomic(bool) { return 0; }
    ge::graphStatus SetLocalMemorySize(uint32_t) { return 0; }
    size_t* GetWorkspaceSizes(size_t count) { return count <= 16 ? workspaces : nullptr; }
    TilingData* GetRawTilingData() { return &data; }
    template <class T> T* GetTilingData() { return show = npusim::show_fields<T>, data.size = sizeof(T), (T*)data.bytes; }
};
}
