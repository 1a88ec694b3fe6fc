// Answers npusim's questions to an operator's host code. building/host.py has the other side.
//
// An answer is lines of fields with tabs between them.
#include <cstdarg>

namespace npusim {
namespace {
enum Question { DESCRIBE, INFER, TILE };

struct State {
    std::map<std::string, Functions> functions;
    std::vector<ops::OpDef*> definitions;
    std::string structs, error, fields;
    void (*show)(const void*) = nullptr;
    Chip chip;
};
State& state() {
    static State only;
    return only;
}

template <class... A> std::string line(const A&... fields) {
    std::ostringstream out;
    ((out << fields << '\t'), ...);
    std::string text = out.str();
    std::replace(text.begin(), text.end(), '\n', ' ');
    text.back() = '\n';
    return text;
}

std::string formatted(const char* format, va_list arguments) {
    char text[512];
    vsnprintf(text, sizeof text, format, arguments);
    return text;
}

std::string receive_string() {
    std::string text(receive_word(), 0);
    receive(text.data(), text.size());
    return text;
}

std::string describe_config(const std::string& soc, const ops::OpAICoreConfig& config) {
    std::string text = line("config", soc, config.file, config.entry);
    for (auto* side : {&config.inputs, &config.outputs})
        for (const ops::OpParamDef& each : *side) {
            std::string types;
            for (ge::DataType type : each.types) types += std::to_string(type) + " ";
            text += line(side == &config.inputs ? "input" : "output", each.name, each.option, types, each.is_any_of,
                         each.is_scalar, each.follows, each.first_value, each.has_computed_shape);
        }
    return text;
}

std::string describe() {
    std::string text = state().structs;
    for (const ops::OpDef* op : state().definitions) {
        text += line("operator", op->npusim_name, bool(op->npusim_core.op->tiling)) + describe_config("", op->npusim_common);
        for (auto& [soc, config] : op->npusim_core.configs) text += describe_config(soc, config);
        for (auto& each : op->npusim_attributes) text += line("attribute", each.name, each.kind, each.has_default, each.text);
    }
    return text;
}

void receive_call(gert::ExtendedKernelContext& context) {
    receive(&state().chip, sizeof(Chip));
    context.name = receive_string();
    for (auto* side : {&context.inputs, &context.outputs}) {
        side->resize(receive_word());
        for (Instances& instances : *side) {
            instances.resize(receive_word());
            for (gert::Tensor& tensor : instances) {
                tensor.name = receive_string();
                tensor.type = ge::DataType(receive_word());
                for (int64_t rank = receive_word(); rank; --rank) tensor.shape.MutableStorageShape().AppendDim(receive_word());
                tensor.values = receive_string();
            }
        }
    }
    for (int64_t count = receive_word(); count; --count) {
        const int64_t size = receive_word();
        context.attrs.is_list.push_back(size >= 0);
        context.attrs.values.push_back({receive_string(), size_t(size)});
    }
}

template <class Context> Context like(const gert::ExtendedKernelContext& call) { return {call}; }

std::string infer(gert::ExtendedKernelContext& call) {
    const Functions& op = functions(call.name);
    auto types = like<gert::InferDataTypeContext>(call);
    if (op.infer_type) op.infer_type(&types);
    auto shapes = like<gert::InferShapeContext>(types);
    std::string text = line("status", (op.infer_shape ? op.infer_shape : infer_broadcast)(&shapes), bool(op.infer_shape));
    for (const Instances& instances : shapes.outputs)
        for (const gert::Tensor& tensor : instances) text += line("output", tensor.type, Ops::Base::ToString(tensor.GetStorageShape()));
    return text;
}

std::string tile(gert::ExtendedKernelContext& call) {
    const Functions& op = functions(call.name);
    if (op.parse) {
        call.compile_info = op.make_info();
        auto parsing = like<gert::TilingParseContext>(call);
        if (ge::graphStatus status = op.parse(&parsing)) return line("status", status);
    }
    std::unique_ptr<gert::TilingContext> context(new gert::TilingContext{call});
    std::string text = line("status", op.tiling(context.get())), bytes;
    for (size_t at = 0; at < std::min(context->data.size, context->data.GetCapacity()); ++at)
        for (int shift : {4, 0}) bytes += "0123456789abcdef"[context->data.bytes[at] >> shift & 15];
    if (auto show = context->show ? context->show : state().show) show(context->data.bytes);
    for (size_t index = 0; index < context->inputs.size(); ++index)
        for (const gert::Tensor& tensor : context->inputs[index])
            if (tensor.was_read) text += line("read", index);
    return text + line("tiling", context->key, context->blocks, context->workspaces[0], context->schedule_mode, bytes) + line("fields", state().fields);
}
}

Chip& chip() { return state().chip; }
Functions& functions(const std::string& op) { return state().functions[op]; }
int define(ops::OpDef* definition) { return state().definitions.push_back(definition), 0; }
void saved_tiling(void (*show)(const void*)) { state().show = show; }
int describe_struct(const char* op, const char* name) { return state().structs += line("struct", op, name), 0; }
int describe_field(const char* owner, const char* type, const char* name, size_t count, const char* number) {
    return state().structs += line("field", owner, type, name, count, number), 0;
}

void show_field(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    state().fields += formatted(format, arguments);
    va_end(arguments);
}

void log_error(const char* file, int number, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (state().error.empty()) state().error = line("error", file, number, formatted(format, arguments));
    va_end(arguments);
}

ge::graphStatus infer_broadcast(gert::InferShapeContext* context) {
    std::vector<int64_t> reversed;
    for (size_t index = 0; const gert::Shape* shape = context->GetInputShape(index); ++index) {
        reversed.resize(std::max(reversed.size(), shape->GetDimNum()), 1);
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis)
            if (reversed[axis] == 1) reversed[axis] = shape->GetDim(shape->GetDimNum() - 1 - axis);
    }
    for (size_t index = 0; gert::Shape* shape = context->GetOutputShape(index); ++index) {
        shape->SetScalar();
        for (size_t axis = reversed.size(); axis; --axis) shape->AppendDim(reversed[axis - 1]);
    }
    return ge::GRAPH_SUCCESS;
}
}

extern "C" int npusim_task() {
    using namespace npusim;
    for (;;) {
        const int64_t question = receive_word();
        restart_clock();
        state().error.clear(), state().fields.clear(), state().show = nullptr;
        gert::ExtendedKernelContext call;
        if (question != DESCRIBE) receive_call(call);
        std::string answer = question == DESCRIBE ? describe() : question == INFER ? infer(call) : tile(call);
        answer += state().error;
        send(ANSWER, answer.data(), answer.size());
    }
}
