// How an operator registers its definition, its functions and its tiling data.
#pragma once
#include <deque>

namespace npusim {
struct Functions {
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*parse)(gert::TilingParseContext*) = nullptr;
    ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*infer_type)(gert::InferDataTypeContext*) = nullptr;
    void* (*make_info)() = nullptr;
};
Functions& functions(const std::string& op);

// Each adds a line to the description of the operator; see building/host.py.
int describe_field(const char* owner, const char* type, const char* name, size_t count, const char* number);
int describe_struct(const char* op, const char* name);
// What the kernel calls a field's type, which the host may know by an alias or as an enum.
template <class T> const char* number_type() {
    constexpr int place = sizeof(T) < 4 ? sizeof(T) - 1 : 2 + (sizeof(T) > 4);
    constexpr const char* names[] = {"uint8_t", "uint16_t", "uint32_t", "uint64_t"};
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
    else return std::is_same_v<T, bool> ? "bool" : names[place] + !std::is_unsigned_v<T>;
}
void saved_tiling(void (*show)(const void*));

#define NPUSIM_IGNORED(Name) template <class... A> auto& Name(const A&...) { return *this; }
#define NPUSIM_IGNORED_LIST(Name, T) auto& Name(const std::vector<T>&) { return *this; }

struct Registration {
    Functions* op;

    auto& Tiling(decltype(Functions::tiling) function, size_t = 0) { return op->tiling = function, *this; }
    template <class Info> auto& TilingParse(decltype(Functions::parse) function) {
        return op->parse = function, op->make_info = []() -> void* { return new Info(); }, *this;
    }
    auto& InferShape(decltype(Functions::infer_shape) function) { return op->infer_shape = function, *this; }
    auto& InferDataType(decltype(Functions::infer_type) function) { return op->infer_type = function, *this; }
    NPUSIM_IGNORED(InferShapeRange) NPUSIM_IGNORED(PrivateAttr) NPUSIM_IGNORED(GenSimplifiedKey)
    NPUSIM_IGNORED_LIST(TilingInputsDataDependency, int) NPUSIM_IGNORED_LIST(InputsDataDependency, int)
    NPUSIM_IGNORED_LIST(OutputShapeDependOnCompute, int)
};
}

namespace ops {
enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class InitValueType { INIT_VALUE_UINT64_T, INIT_VALUE_DEFAULT };

struct OpParamDef {
    std::string name, follows;
    Option option = REQUIRED;
    std::vector<ge::DataType> types;
    bool is_any_of = false, is_scalar = false, has_computed_shape = false;  // any of the types goes with any of the others'
    int64_t first_value = -1;

    auto& ParamType(Option value) { return option = value, *this; }
    auto& DataType(std::vector<ge::DataType> values) { return types = values, *this; }
    auto& DataTypeList(std::vector<ge::DataType> values) { return is_any_of = true, DataType(values); }
    auto& Follow(const char* other, FollowType = FollowType::ALL) { return follows = other, *this; }
    auto& Scalar() { return is_scalar = true, *this; }
    auto& OutputShapeDependOnCompute() { return has_computed_shape = true, *this; }
    auto& InitValue(uint64_t value) { return first_value = value, *this; }
    NPUSIM_IGNORED_LIST(Format, ge::Format) NPUSIM_IGNORED_LIST(FormatList, ge::Format)
    NPUSIM_IGNORED_LIST(UnknownShapeFormat, ge::Format) NPUSIM_IGNORED_LIST(DataTypeForBinQuery, ge::DataType)
    NPUSIM_IGNORED_LIST(FormatForBinQuery, ge::Format)
    NPUSIM_IGNORED(AutoContiguous) NPUSIM_IGNORED(IgnoreContiguous) NPUSIM_IGNORED(ValueDepend) NPUSIM_IGNORED(ScalarList)
    NPUSIM_IGNORED(To) NPUSIM_IGNORED(Version) NPUSIM_IGNORED(Comment)
};

struct OpAttrDef {
    std::string name, kind, text;  // the default as text, with commas in a list
    bool has_default = false;

    auto& Kind(const char* value) { return kind = value, *this; }
    template <class T> auto& Kind(const char* value, const std::vector<T>& defaults) {
        std::ostringstream out;
        out.precision(9);
        for (size_t at = 0; at < defaults.size(); ++at) out << (at ? "," : "") << defaults[at];
        return text = out.str(), has_default = true, Kind(value);
    }
#define NPUSIM_ATTRIBUTE(Name, T, kind)                                                                     \
    auto& Name() { return Kind(kind); }                                                                     \
    auto& Name(T value) { return Kind<T>(kind, {value}); }                                                  \
    auto& List##Name() { return Kind(kind "s"); }                                                           \
    auto& List##Name(std::vector<T> values) { return Kind(kind "s", values); }
    NPUSIM_ATTRIBUTE(Bool, bool, "bool") NPUSIM_ATTRIBUTE(Int, int64_t, "int")
    NPUSIM_ATTRIBUTE(Float, float, "float") NPUSIM_ATTRIBUTE(String, const char*, "text")
    NPUSIM_IGNORED(AttrType) NPUSIM_IGNORED(Version) NPUSIM_IGNORED(Comment)
};

struct OpAICoreConfig {
    std::deque<OpParamDef> inputs, outputs;
    std::string file, entry;

    OpAICoreConfig(const char* = nullptr) {}
    static OpParamDef& named(std::deque<OpParamDef>& all, const char* name) {
        for (OpParamDef& each : all)
            if (each.name == name) return each;
        return all.emplace_back(OpParamDef{name});
    }
    OpParamDef& Input(const char* name) { return named(inputs, name); }
    OpParamDef& Output(const char* name) { return named(outputs, name); }
    auto& ExtendCfgInfo(const std::string& key, const char* value) {
        if (key == "opFile.value") file = value;
        if (key == "opInterface.value") entry = value;
        return *this;
    }
    NPUSIM_IGNORED(DynamicCompileStaticFlag) NPUSIM_IGNORED(DynamicFormatFlag) NPUSIM_IGNORED(DynamicRankSupportFlag)
    NPUSIM_IGNORED(DynamicShapeSupportFlag) NPUSIM_IGNORED(NeedCheckSupportFlag) NPUSIM_IGNORED(PrecisionReduceFlag)
};

struct OpAICoreDef {
    npusim::Functions* op;
    std::map<std::string, OpAICoreConfig> configs;

    auto& SetTiling(decltype(npusim::Functions::tiling) function) { return op->tiling = function, *this; }
    auto& AddConfig(const char* soc, const OpAICoreConfig& config = {}) { return configs[soc] = config, *this; }
    NPUSIM_IGNORED(SetCheckSupport) NPUSIM_IGNORED(SetOpSelectFormat) NPUSIM_IGNORED(SetOpSupportInfo) NPUSIM_IGNORED(LaunchWithZeroEleOutputTensors)
};

class OpDef {
public:
    std::string npusim_name;
    OpAICoreConfig npusim_common;
    OpAICoreDef npusim_core;
    std::deque<OpAttrDef> npusim_attributes;

    explicit OpDef(const char* name) : npusim_name(name), npusim_core{&npusim::functions(name)} {}
    OpParamDef& Input(const char* name) { return npusim_common.Input(name); }
    OpParamDef& Output(const char* name) { return npusim_common.Output(name); }
    OpAttrDef& Attr(const char* name) { return npusim_attributes.emplace_back(OpAttrDef{name}); }
    OpAICoreDef& AICore() { return npusim_core; }
    OpDef& SetInferShape(decltype(npusim::Functions::infer_shape) function) { return npusim_core.op->infer_shape = function, *this; }
    OpDef& SetInferDataType(decltype(npusim::Functions::infer_type) function) { return npusim_core.op->infer_type = function, *this; }
    NPUSIM_IGNORED(SetInferShapeRange) NPUSIM_IGNORED(Comment) NPUSIM_IGNORED(FormatMatchMode) NPUSIM_IGNORED(EnableFallBack)
};
}

namespace npusim {
int define(ops::OpDef* definition);
}
namespace optiling {}

#define NPUSIM_JOIN(a, b) a##b
#define NPUSIM_UNIQUE(count) NPUSIM_JOIN(npusim_registered_, count)
#define OP_ADD(Class, ...) static int NPUSIM_UNIQUE(__COUNTER__) = ::npusim::define(new Class(#Class))
#define IMPL_OP(op) static ::npusim::Registration NPUSIM_UNIQUE(__COUNTER__) = ::npusim::Registration{&::npusim::functions(#op)}
#define IMPL_OP_OPTILING(op) IMPL_OP(op)
#define IMPL_OP_INFERSHAPE(op) IMPL_OP(op)

// The class is laid out as the kernel's struct is, so saving it is a copy.
#define BEGIN_TILING_DATA_DEF(Name)                                                                         \
    class Name {                                                                                            \
    public:                                                                                                 \
        static constexpr const char* npusim_name = #Name;                                                   \
        size_t GetDataSize() const { return (sizeof *this + 7) / 8 * 8; }                                   \
        void SaveToBuffer(void* data, size_t room) const {                                                  \
            memcpy(data, this, std::min(room, sizeof *this)), ::npusim::saved_tiling(::npusim::show_fields<Name>); \
        }
#define NPUSIM_FIELD(Type, name, count) \
    static inline int npusim_##name = ::npusim::describe_field(npusim_name, #Type, #name, count, ::npusim::number_type<Type>());
#define TILING_DATA_FIELD_DEF(Type, name)                                                                   \
    Type name##_ = {};                                                                                      \
    void set_##name(Type value) { name##_ = value; }                                                        \
    Type get_##name() const { return name##_; }                                                             \
    NPUSIM_FIELD(Type, name, 0)
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                                        \
    Type name##_[count] = {};                                                                               \
    void set_##name(const Type* values) { memmove(name##_, values, sizeof name##_); }                       \
    Type* get_##name() { return name##_; }                                                                  \
    NPUSIM_FIELD(Type, name, count)
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name = {}; NPUSIM_FIELD(struct Type, name, 0)
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(op, Name) static int NPUSIM_UNIQUE(__COUNTER__) = ::npusim::describe_struct(#op, #Name);
