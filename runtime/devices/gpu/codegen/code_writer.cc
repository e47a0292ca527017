#include "runtime/devices/gpu/codegen/code_writer.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/str_join.h"

namespace stepscope {
namespace {

// NVRTC takes several seconds for a kernel of this length.
constexpr int kMaxLines = 20000;

// The most static shared memory that a block may have.
constexpr int64_t kMaxSharedBytes = 48 << 10;

std::string_view TypeBelow(int64_t count) {
  return Index(count).IsWide() ? "long long" : "int";
}

std::string KeyOfBound(const Index& bound) {
  return absl::StrCat("holds ", bound.Key());
}

}  // namespace

void CodeWriter::AddLine(std::string_view line) {
  if (++num_lines_ > kMaxLines) Refuse("it would be too long");
  if (has_refused()) return;
  text_.append(2 * depth_, ' ');
  absl::StrAppend(&text_, line, "\n");
}

std::string CodeWriter::Let(std::string_view type,
                            std::string_view expression) {
  std::string key = absl::StrCat(type, " = ", expression);
  if (const std::string* name = Recall(key)) return *name;
  std::string name = Declare(absl::StrCat("const ", type), expression);
  Remember(std::move(key), name);
  return name;
}

std::string CodeWriter::Declare(std::string_view type,
                                std::string_view initial) {
  std::string name = NewName();
  Line(type, " ", name, " = ", initial, ";");
  return name;
}

std::string CodeWriter::DeclareShared(std::string_view type, int64_t count) {
  // Any other type has at most 8 bytes.
  shared_bytes_ += count * (type == "float" || type == "int" ? 4 : 8);
  if (shared_bytes_ > kMaxSharedBytes)
    Refuse("it would need too much shared memory");
  std::string name = NewName();
  // The alignment lets the compiler join the accesses of neighbours.
  Line("__shared__ __align__(16) ", type, " ", name, "[", count, "];");
  return name;
}

Index CodeWriter::Variable(std::string_view expression, int64_t count) {
  if (count == 1) return 0;
  return space_.Variable(Let(TypeBelow(count), expression), count);
}

std::string CodeWriter::Print(const IndexAtom& atom) {
  if (atom.kind == IndexAtom::Kind::kVariable) return atom.name;
  std::string key = absl::StrCat("atom ", atom.id);
  if (const std::string* name = Recall(key)) return *name;
  // Unsigned division needs fewer instructions.
  std::string name =
      Let(TypeBelow(atom.high),
          absl::StrCat(
              atom.dividend.IsWide() ? "(unsigned long long)(" : "(unsigned)(",
              Print(atom.dividend), ") ",
              atom.kind == IndexAtom::Kind::kQuotient ? "/ " : "% ",
              atom.divisor, "u"));
  Remember(std::move(key), name);
  return name;
}

std::string CodeWriter::Print(const Index& index) {
  const bool is_wide = index.IsWide();
  std::string text;
  const auto add_sign = [&](int64_t number) {
    if (!text.empty()) {
      text += number < 0 ? " - " : " + ";
    } else if (number < 0) {
      text = "-";
    }
  };
  for (const auto& [atom, factor] : index.terms()) {
    add_sign(factor);
    absl::StrAppend(&text, is_wide ? "(long long)" : "", Print(*atom));
    if (std::abs(factor) != 1) absl::StrAppend(&text, " * ", std::abs(factor));
  }
  if (index.constant() != 0 || text.empty()) {
    add_sign(index.constant());
    absl::StrAppend(&text, std::abs(index.constant()));
  }
  return text;
}

std::string CodeWriter::Print(const Condition& condition) {
  if (condition.is_never()) return "false";
  std::vector<std::string> tests;
  for (const Index& bound : condition.bounds()) {
    if (Recall(KeyOfBound(bound)) != nullptr) continue;
    const Index terms = bound - bound.constant();
    tests.push_back(
        terms.terms()[0].factor > 0
            ? absl::StrCat(Print(terms), " >= ", -bound.constant())
            : absl::StrCat(Print(terms * -1), " <= ", bound.constant()));
  }
  return tests.empty() ? "true" : absl::StrJoin(tests, " && ");
}

void CodeWriter::Assign(std::string_view variable, std::string_view expression,
                        const Condition& condition) {
  const std::string test = Print(condition);
  if (test == "true") return Line(variable, " = ", expression, ";");
  const std::string holds = Let("bool", test);
  Line(variable, " = ", holds, " ? ", Declare("const auto", expression), " : ",
       variable, ";");
}

void CodeWriter::Block(std::string_view header,
                       absl::FunctionRef<void()> body) {
  Line(header, header.empty() ? "{" : " {");
  const size_t num_outer_keys = keys_.size();
  ++depth_;
  body();
  --depth_;
  for (; keys_.size() > num_outer_keys; keys_.pop_back())
    notes_.erase(keys_.back());
  Line("}");
}

void CodeWriter::If(const Condition& condition,
                    absl::FunctionRef<void()> body) {
  if (condition.is_never()) return;
  const std::string test = Print(condition);
  if (test == "true") return body();
  Block(absl::StrCat("if (", test, ")"), [&] {
    for (const Index& bound : condition.bounds())
      Remember(KeyOfBound(bound), "");
    body();
  });
}

void CodeWriter::IfEach(absl::Span<const Condition> conditions,
                        absl::FunctionRef<void(absl::Span<const int>)> body) {
  std::vector<bool> is_done(conditions.size());
  for (int first = 0; first < std::ssize(conditions); ++first) {
    if (is_done[first]) continue;
    std::vector<int> places;
    for (int i = first; i < std::ssize(conditions); ++i) {
      if (conditions[i] != conditions[first]) continue;
      places.push_back(i);
      is_done[i] = true;
    }
    If(conditions[first], [&] { body(places); });
  }
}

void CodeWriter::For(int64_t count, Unrolling unrolling,
                     absl::FunctionRef<void(const Index&)> body) {
  if (count == 1) return body(0);
  const std::string name = NewName();
  if (unrolling == Unrolling::kNever) Line("#pragma unroll 1");
  if (unrolling == Unrolling::kAlways) Line("#pragma unroll");
  Block(absl::StrCat("for (", TypeBelow(count), " ", name, " = 0; ", name,
                     " < ", count, "; ++", name, ")"),
        [&] { body(space_.Variable(name, count)); });
}

void CodeWriter::Remember(std::string key, std::string text) {
  const auto [note, is_new] = notes_.emplace(key, "");
  if (!is_new) return;
  note->second = std::move(text);
  keys_.push_back(std::move(key));
}

const std::string* CodeWriter::Recall(std::string_view key) const {
  const auto note = notes_.find(key);
  return note == notes_.end() ? nullptr : &note->second;
}

void CodeWriter::Refuse(std::string_view reason) {
  status_.Update(absl::UnimplementedError(
      absl::StrCat("no kernel is generated, because ", reason)));
}

absl::StatusOr<std::string> CodeWriter::Finish() && {
  if (has_refused()) return status_;
  return std::move(text_);
}

}  // namespace stepscope
