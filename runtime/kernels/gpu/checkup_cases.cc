#include "runtime/kernels/gpu/checkup_cases.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "runtime/ops/compute_type.h"
#include "runtime/ops/gpu_registry.h"
#include "runtime/ops/portable/gpu_types.h"
#include "runtime/ops/portable/update_rules.h"

namespace stepscope {
namespace {

using Ints = std::vector<int64_t>;

Tensor Int(int32_t value) { return Tensor::Scalar(value); }
Tensor List(const std::vector<int32_t>& values) {
  return Tensor::Vector(values);
}
Tensor Pairs(const std::vector<int32_t>& values) {
  return Tensor::Of<int32_t>({std::ssize(values) / 2, 2}, values);
}

Tensor Sizes(const Shape& shape) {
  return List({shape.dims().begin(), shape.dims().end()});
}

class Cases {
 public:
  explicit Cases(DType dtype) : dtype_(dtype) {}

  std::vector<CheckupCase> All() && {
    AddElementwise();
    AddMatMuls();
    AddConvolutions();
    AddLayouts();
    AddFolds();
    AddIndexing();
    AddPooling();
    AddNormalisation();
    AddRandom();
    AddResizing();
    if (dtype_ == DType::kFloat32) AddComplex();
    for (const Op* op : AllOps()) {
      const GpuKernelDefinition* kernel = FindGpuKernel(op->name);
      if (kernel != nullptr && kernel->allocates_on_device &&
          !kernel->takes_complex64 &&
          std::ranges::count(cases_, op->name, &CheckupCase::op) == 0)
        AddFromSchema(*op);
    }
    return std::move(cases_);
  }

 private:
  void Add(std::string_view op, const Attrs& attrs,
           std::vector<Tensor> inputs) {
    cases_.push_back({op, attrs, std::move(inputs)});
  }

  Tensor Uniform(DType dtype, const Shape& shape, float low, float high) {
    Tensor tensor = *Tensor::Create(dtype, shape);
    VisitDType(kFloatTypes + kGpuIntegerTypes, dtype, [&]<typename T>() {
      for (T& value : tensor.mutable_values<T>()) {
        const float sample = std::uniform_real_distribution(low, high)(random_);
        value =
            static_cast<T>(std::is_integral_v<T> ? std::floor(sample) : sample);
      }
      return absl::OkStatus();
    }).IgnoreError();
    return tensor;
  }
  Tensor Floats(const Shape& shape) { return Uniform(dtype_, shape, -1, 1); }
  Tensor Wide(const Shape& shape, float low = -1) {
    return Uniform(DType::kFloat32, shape, low, 1);
  }
  // These two give the operands and the attributes of an epilogue.
  Tensor Operands(int64_t count) {
    return Uniform(ComputeType(dtype_), {count}, -1, 1);
  }
  Attrs Fused(Attrs attrs) const {
    attrs.Set("Tout", dtype_);
    return attrs;
  }
  Tensor Indices(const Shape& shape, float end) {
    return Uniform(DType::kInt32, shape, 0, end);
  }
  Tensor Truths(const Shape& shape) {
    return Uniform(DType::kBool, shape, 0, 2);
  }

  // For an op whose inputs all have one shape, but for an optimiser's scalars,
  // whose state must be positive.
  void AddFromSchema(const Op& op) {
    const bool is_optimiser = op.name.find("Apply") != std::string_view::npos;
    std::vector<Tensor> inputs;
    for (const ArgumentSchema& input : op.schema.inputs) {
      const Shape shape = {3, 371};
      if (input.dtype == DType::kBool) {
        inputs.push_back(Truths(shape));
      } else if (!is_optimiser) {
        inputs.push_back(Uniform(dtype_, shape, op.name == "Tan" ? -1 : -3,
                                 op.name == "Tan" ? 1 : 3));
      } else if (input.is_reference || input.dtype == DType::kResource ||
                 IsGradient(input.name)) {
        inputs.push_back(input.name == "ms" ? Uniform(dtype_, shape, 2, 3)
                                            : Uniform(dtype_, shape, 0.1F, 1));
      } else {
        inputs.push_back(Uniform(dtype_, {}, 0.1F, 0.9F));
      }
    }
    Add(op.name, {{"T", dtype_}, {"dtype", dtype_}}, std::move(inputs));
  }

  void AddElementwise() {
    Add("Mul", {}, {Floats({5, 1, 67}), Floats({9, 1})});
    Add("Sub", {},
        {Floats({2, 1, 2, 1, 2, 1, 2, 1, 2, 1}),
         Floats({2, 1, 2, 1, 2, 1, 2, 1, 2})});
    Add("AddV2", {}, {Indices({7, 99}, 1e9), Indices({99}, 1e9)});
    Add("AddV2", {}, {Floats({7, 99}), Floats({})});
    Add("Equal", {}, {Indices({777}, 3), Indices({777}, 3)});
    Add("Select", {}, {Truths({9}), Floats({9, 67}), Floats({9, 67})});
    Add("ClipByValue", {},
        {Floats({777}), Uniform(dtype_, {}, -0.6F, -0.5F),
         Uniform(dtype_, {}, 0.5F, 0.6F)});
    for (const DType other :
         {DType::kFloat32, DType::kFloat64, DType::kBFloat16, DType::kInt32,
          DType::kInt64, DType::kUint8, DType::kBool}) {
      Add("Cast", {{"DstT", other}}, {Uniform(dtype_, {777}, 0, 200)});
      Add("Cast", {{"DstT", dtype_}}, {Uniform(other, {777}, 0, 200)});
    }
    Add("BiasAdd", {{"data_format", "NCHW"}},
        {Floats({2, 7, 9, 5}), Floats({7})});
    Add("BiasAddV1", {}, {Floats({90, 7}), Floats({7})});
    std::vector<Tensor> terms(20);
    for (Tensor& term : terms) term = Floats({333});
    Add("AddN", {}, terms);
    const std::vector<std::string> ops = {"Mul", "Tanh", "LeakyRelu", "Sub"};
    Add("_FusedElementwise",
        {{"ops", ops},
         {"nodes", ops},
         {"constants", std::vector{0.3F}},
         {"operands", Ints{0, 1, 2, 3, 4, 0}}},
        {Floats({9, 67}), Floats({67})});
  }

  void AddLayouts() {
    const Tensor x = Floats({4, 6, 10, 8});
    const std::vector<Tensor> subscript = {List({3, 1, 0}), List({0, 6, 10}),
                                           List({-1, 2, 3})};
    Add("Slice", {}, {x, List({1, 2, 3, 0}), List({2, 3, 5, 8})});
    Add("StridedSlice", {}, {x, subscript[0], subscript[1], subscript[2]});
    Add("StridedSliceGrad", {},
        {Sizes(x.shape()), subscript[0], subscript[1], subscript[2],
         Floats({3, 3, 4, 8})});
    Add("Transpose", {}, {x, List({3, 0, 2, 1})});
    Add("ReverseV2", {}, {x, List({0, 3})});
    Add("Tile", {}, {Floats({2, 3, 2, 3, 2}), List({2, 2, 2, 2, 3})});
    Add("BroadcastTo", {}, {Floats({6, 1, 8}), Sizes(x.shape())});
    Add("Fill", {}, {List({9, 67}), Floats({})});
    Add("ConcatV2", {}, {x, Floats({4, 6, 3, 8}), Int(2)});
    Add("Concat", {}, {Int(3), x, Floats({4, 6, 10, 3})});
    Add("Pack", {{"axis", 1}}, {x, Floats(x.shape())});
    Add("Split", {{"num_split", 5}}, {Int(2), x});
    Add("SplitV", {{"num_split", 2}}, {x, List({3, -1}), Int(3)});
    Add("Unpack", {{"num", 6}, {"axis", 1}}, {x});
    const Tensor margins = Pairs({0, 0, 1, 2, 3, 0, 1, 1});
    Add("Pad", {}, {x, margins});
    Add("PadV2", {}, {x, margins, Floats({})});
    Add("MirrorPad", {{"mode", "REFLECT"}}, {x, margins});
    Add("SpaceToBatchND", {}, {x, List({2, 3}), Pairs({1, 1, 0, 2})});
    Add("BatchToSpaceND", {}, {x, List({2, 2}), Pairs({1, 0, 2, 1})});
    Add("SpaceToDepth", {{"block_size", 2}}, {x});
    Add("DepthToSpace", {{"block_size", 2}}, {x});
    Add("TensorListStack", {{"element_dtype", dtype_}}, {x, Int(-1)});
    Add("TensorListGather", {{"element_dtype", dtype_}},
        {x, List({3, 0}), Int(-1)});
    Add("TensorArrayGatherV3", {{"dtype", dtype_}},
        {x, List({3, 0}), Tensor::Scalar(0.F)});
  }

  void AddFolds() {
    for (const std::string_view op : {"Sum", "Mean", "Max", "Min"}) {
      Add(op, {}, {Floats({3, 40001}), Int(1)});
      Add(op, {}, {Floats({2001, 5}), Int(0)});
      Add(op, {{"keep_dims", true}},
          {Floats({7, 5, 1, 9, 41}), List({0, 3, 4})});
    }
    Add("Sum", {}, {Indices({9, 67}, 1e6), Int(1)});
    Add("Prod", {}, {Uniform(dtype_, {9, 35}, 0.9F, 1.1F), Int(1)});
    Add("All", {}, {Truths({333, 2}), Int(1)});
    Add("Any", {}, {Truths({2, 333}), Int(0)});
    Add("BiasAddGrad", {}, {Floats({9, 67, 7})});
    for (const bool flag : {false, true}) {
      Add("Cumsum", {{"exclusive", flag}, {"reverse", !flag}},
          {Floats({3, 601, 2}), Int(1)});
      Add("Cumprod", {{"exclusive", flag}},
          {Uniform(dtype_, {5, 37}, 0.9F, 1.1F), Int(-1)});
    }
    Add("ArgMax", {}, {Floats({7, 601}), Int(1)});
    Add("ArgMin", {}, {Floats({7, 33, 3}), Int(1)});
    Add("TopK", {{"k", 3}}, {Floats({5, 37})});
    Add("TopKV2", {}, {Floats({3, 2, 601}), Int(20)});
  }

  void AddIndexing() {
    const Attrs typed = {{"T", dtype_}, {"dtype", dtype_}};
    Add("Gather", {}, {Floats({50, 8}), Indices({7, 11}, 50)});
    Add("GatherV2", {{"batch_dims", 1}},
        {Floats({3, 4, 50, 3}), Indices({3, 11}, 50), Int(2)});
    Add("GatherNd", {}, {Floats({6, 6, 7}), Indices({99, 2}, 6)});
    Add("ResourceGather", typed, {Floats({50, 8}), Indices({77}, 50)});
    Add("OneHot", {{"axis", 1}},
        {Indices({9, 7}, 12), Int(11), Floats({}), Floats({})});
    Add("UnsortedSegmentSum", {},
        {Floats({33, 17}), Indices({33}, 20), Int(20)});
    Add("ScatterNd", {},
        {Indices({99, 2}, 6), Floats({99, 7}), List({6, 6, 7})});
    for (const std::string_view op : {"TensorScatterAdd", "TensorScatterSub"})
      Add(op, {}, {Floats({6, 6, 7}), Indices({99, 2}, 6), Floats({99, 7})});
    for (const std::string_view op :
         {"ScatterAdd", "ScatterSub", "ResourceScatterAdd",
          "ResourceScatterSub"})
      Add(op, typed, {Floats({20, 7}), Indices({99}, 20), Floats({99, 7})});
    for (const std::string_view op : {"ScatterUpdate", "ResourceScatterUpdate"})
      Add(op, typed, {Floats({20, 67}), List({4, 19, 0}), Floats({3, 67})});
  }

  void AddMatMuls() {
    for (const bool a : {false, true}) {
      for (const bool b : {false, true}) {
        const Shape left = a ? Shape{37, 19} : Shape{19, 37};
        const Shape right = b ? Shape{23, 37} : Shape{37, 23};
        Add("MatMul", {{"transpose_a", a}, {"transpose_b", b}},
            {Floats(left), Floats(right)});
        Add("BatchMatMulV2", {{"adj_x", a}, {"adj_y", b}},
            {Floats({3, left[0], left[1]}), Floats(right)});
      }
    }
    Add("BatchMatMul", {}, {Floats({3, 64, 32}), Floats({3, 32, 64})});
    Add("BatchMatMulV2", {}, {Floats({2, 1, 5, 7}), Floats({3, 7, 9})});
    Add("BatchMatMulV2", {}, {Floats({5, 7}), Floats({3, 7, 9})});
    for (const char* activation : {"", "Relu", "Tanh"}) {
      Add("_MatMulWithEpilogue", Fused({{"activation", activation}}),
          {Floats({19, 37}), Floats({37, 23}), Operands(23)});
      Add("_MatMulWithEpilogue", Fused({{"activation", activation}}),
          {Floats({16, 32}), Floats({32, 24}), Operands(24), Floats({16, 24})});
    }
    Add("_MatMulWithEpilogue", Fused({{"steps", "+*+"}}),
        {Floats({19, 37}), Floats({37, 23}), Operands(69)});
    Add("_MatMulWithEpilogue", Fused({{"activation", "Relu"}}),
        {Floats({1, 7}), Floats({7, 5}), Operands(5), Floats({3, 5})});
    Add("Einsum", {{"equation", "aecd,abcd->acbe"}},
        {Floats({2, 9, 3, 8}), Floats({2, 7, 3, 8})});
    Add("Einsum", {{"equation", "ijs,jk->ki"}},
        {Floats({5, 7, 3}), Floats({7, 9})});
  }

  void AddConvolution(const std::array<std::string_view, 3>& ops,
                      const Attrs& attrs, const Shape& image,
                      const Shape& filter) {
    const Op& forward = *FindOp(ops[0]);
    Shape output;
    const std::array<const Tensor*, 2> unknown = {};
    forward
        .shape({forward.schema.Bind(attrs, {dtype_, dtype_})->attrs,
                {image, filter},
                unknown,
                {&output, 1}})
        .IgnoreError();
    Add(ops[0], attrs, {Floats(image), Floats(filter)});
    Add(ops[1], attrs, {Sizes(image), Floats(filter), Floats(output)});
    Add(ops[2], attrs, {Floats(image), Sizes(filter), Floats(output)});
  }

  void AddConvolutions() {
    const std::array<std::string_view, 3> plain = {
        "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"};
    const Attrs same = {{"padding", "SAME"}, {"strides", Ints{1, 1, 1, 1}}};
    const Attrs halved = {{"padding", "SAME"}, {"strides", Ints{1, 2, 2, 1}}};
    AddConvolution(plain, same, {2, 9, 11, 16}, {3, 3, 16, 8});
    AddConvolution(plain, halved, {2, 10, 12, 3}, {3, 5, 3, 7});
    AddConvolution(plain, same, {1, 6, 7, 12}, {1, 2, 4, 6});
    AddConvolution(plain,
                   {{"padding", "EXPLICIT"},
                    {"explicit_paddings", Ints{0, 0, 0, 0, 3, 0, 1, 2}},
                    {"strides", Ints{1, 1, 1, 2}},
                    {"dilations", Ints{1, 1, 2, 1}},
                    {"data_format", "NCHW"}},
                   {2, 5, 9, 8}, {2, 3, 5, 4});
    AddConvolution(
        {"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
         "DepthwiseConv2dNativeBackpropFilter"},
        halved, {2, 10, 9, 6}, {3, 3, 6, 2});
    AddConvolution(
        {"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"},
        {{"padding", "SAME"}, {"strides", Ints{1, 2, 1, 1, 1}}},
        {1, 4, 5, 6, 3}, {3, 2, 3, 3, 4});
    Attrs fused = Fused(same);
    fused.Set("activation", "Relu");
    Add("_Conv2DWithEpilogue", fused,
        {Floats({2, 9, 7, 5}), Floats({3, 3, 5, 8}), Operands(8),
         Floats({2, 9, 7, 8})});
    Add("_DepthwiseConv2dNativeWithEpilogue", fused,
        {Floats({2, 9, 7, 8}), Floats({3, 3, 8, 1}), Operands(8)});
  }

  // No two are equal in any dtype, since equal maxima may share a gradient in
  // either way.
  Tensor Distinct(const Shape& shape) {
    Tensor tensor = Floats(shape);
    VisitDType(kFloatTypes, dtype_, [&]<typename T>() {
      const absl::Span<T> values = tensor.mutable_values<T>();
      for (int i = 0; i < std::ssize(values); ++i)
        values[i] = static_cast<T>(static_cast<float>(i - 128));
      std::ranges::shuffle(values, random_);
      return absl::OkStatus();
    }).IgnoreError();
    return tensor;
  }

  void AddPooling() {
    const Attrs plane = {{"ksize", Ints{1, 3, 2, 1}},
                         {"strides", Ints{1, 2, 1, 1}},
                         {"padding", "SAME"}};
    const Attrs first = {{"ksize", Ints{1, 1, 3, 3}},
                         {"strides", Ints{1, 1, 2, 2}},
                         {"padding", "SAME"},
                         {"data_format", "NCHW"}};
    for (const auto& [attrs, image, pooled] :
         {std::tuple(plane, Shape{2, 6, 7, 3}, Shape{2, 3, 7, 3}),
          {first, {1, 4, 7, 9}, {1, 4, 4, 5}}}) {
      Add("MaxPool", attrs, {Floats(image)});
      Add("AvgPool", attrs, {Floats(image)});
      Add("MaxPoolGrad", attrs,
          {Distinct(image), Floats(pooled), Floats(pooled)});
      Add("AvgPoolGrad", attrs, {Sizes(image), Floats(pooled)});
    }
    const Attrs volume = {{"ksize", Ints{1, 2, 3, 2, 1}},
                          {"strides", Ints{1, 2, 2, 1, 1}},
                          {"padding", "SAME"}};
    Add("MaxPool3D", volume, {Floats({2, 5, 6, 7, 3})});
    Add("AvgPool3D", volume, {Floats({2, 5, 6, 7, 3})});
  }

  void AddNormalisation() {
    for (const int64_t length : {37, 1001}) {
      Add("Softmax", {}, {Floats({5, length})});
      Add("LogSoftmax", {}, {Floats({5, length})});
      Add("_LayerNorm", {{"epsilon", 1e-3F}},
          {Wide({5, length}), Wide({length}), Wide({length})});
      Add("SoftmaxCrossEntropyWithLogits", {},
          {Floats({5, length}), Uniform(dtype_, {length}, 0, 0.1F)});
      Add("SparseSoftmaxCrossEntropyWithLogits", {},
          {Floats({5, length}), Indices({5}, 37)});
    }
    const Shape shape = {3, 7, 5, 7};
    for (const bool training : {false, true}) {
      const Attrs attrs = {{"is_training", training},
                           {"exponential_avg_factor", 0.25F},
                           {"epsilon", 1e-3F}};
      for (const char* format : {"NHWC", "NCHW"}) {
        Attrs laid_out = attrs;
        laid_out.Set("data_format", format);
        for (const std::string_view op :
             {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"})
          Add(op, laid_out,
              {Floats(shape), Wide({7}), Wide({7}), Wide({7}),
               Wide({7}, 0.5F)});
        std::vector<Tensor> inputs = {Floats(shape), Floats(shape), Wide({7}),
                                      Wide({7}), Wide({7}, 0.5F)};
        Add("FusedBatchNormGrad", laid_out, inputs);
        Add("FusedBatchNormGradV2", laid_out, inputs);
        inputs.push_back(Wide({}));
        Add("FusedBatchNormGradV3", laid_out, inputs);
      }
    }
  }

  void AddRandom() {
    const Attrs attrs = {{"dtype", dtype_}, {"seed", 7}, {"seed2", 11}};
    const Tensor shape = List({9, 131});
    for (const std::string_view op :
         {"RandomUniform", "RandomStandardNormal", "TruncatedNormal"})
      Add(op, attrs, {shape});
    for (const std::string_view op :
         {"StatelessRandomUniform", "StatelessRandomNormal",
          "StatelessTruncatedNormal"})
      Add(op, attrs, {shape, List({3, 4})});
    for (const std::string_view op :
         {"StatelessRandomUniformV2", "StatelessRandomNormalV2",
          "StatelessTruncatedNormalV2"})
      Add(op, attrs,
          {shape, Tensor::Vector<uint64_t>({5}),
           Tensor::Vector<uint64_t>({6, 7}), Int(1)});
  }

  void AddResizing() {
    const Shape image = {2, 7, 11, 3};
    for (const Attrs& attrs : {Attrs(), Attrs{{"align_corners", true}},
                               Attrs{{"half_pixel_centers", true}}}) {
      // One axis grows, and the other shrinks.
      const Shape resized = {2, 17, 4, 3};
      Add("ResizeBilinear", attrs, {Floats(image), List({17, 4})});
      Add("ResizeNearestNeighbor", attrs, {Floats(image), List({17, 4})});
      Add("ResizeBilinearGrad", attrs, {Wide(resized), Floats(image)});
      Add("ResizeNearestNeighborGrad", attrs, {Floats(resized), List({7, 11})});
    }
    Add("ResizeBilinear", {},
        {Uniform(DType::kUint8, image, 0, 256), List({5, 23})});
  }

  Tensor Complex(const Shape& shape) {
    return Wide({shape.num_elements(), 2})
        .Reinterpreted(DType::kComplex64, shape);
  }

  void AddComplex() {
    for (const std::string_view op : {"FFT", "IFFT", "FFT2D", "IFFT2D", "FFT3D",
                                      "IFFT3D", "Real", "Imag", "ComplexAbs"})
      Add(op, {}, {Complex({2, 3, 4, 15})});
    Add("Complex", {}, {Wide({9, 1}), Wide({67})});
    Add("Transpose", {}, {Complex({9, 67}), List({1, 0})});
    const std::vector<Complex64> extremes = {
        {0, 0}, {3e37F, -4e37F}, {NAN, -INFINITY}, {1, NAN}};
    Add("ComplexAbs", {}, {Tensor::Vector(extremes)});
    // The inputs are cropped, and no spectrum is that of a real signal.
    for (const int32_t last : {12, 13}) {
      const Tensor signal = Wide({2, 3, 5, 14});
      const Tensor spectrum = Complex({2, 3, 5, 8});
      Add("RFFT", {}, {signal, List({last})});
      Add("IRFFT", {}, {spectrum, List({last})});
      Add("RFFT2D", {}, {signal, List({4, last})});
      Add("IRFFT2D", {}, {spectrum, List({4, last})});
      Add("RFFT3D", {}, {signal, List({3, 4, last})});
      Add("IRFFT3D", {}, {spectrum, List({3, 4, last})});
    }
  }

  const DType dtype_;
  std::mt19937 random_{1};
  std::vector<CheckupCase> cases_;
};

}  // namespace

std::vector<CheckupCase> CheckupCases(DType dtype) {
  return Cases(dtype).All();
}

}  // namespace stepscope
