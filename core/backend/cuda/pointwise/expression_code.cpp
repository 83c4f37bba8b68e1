#include "core/backend/cuda/pointwise/expression_code.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "core/backend/cuda/pointwise/expression_source.hpp"

namespace gk::cuda {
namespace {

namespace general = kernels::general;
using general::Action;
using program::Operation;

[[noreturn]] void fail_as_too_large(std::string_view what) {
  fail(Status::limit_exceeded, "an expression has too many ", what,
       " for the general kernels. Install NVRTC, or compute it in parts.");
}

/// Of an address, which has no `bytes`, or of a scalar.
int64_t words_of_blank(int64_t bytes) { return bytes > int64_t{sizeof(int64_t)} ? 2 : 1; }

/// Whether NVIDIA's maths library works it out in its own way, where IEEE 754 fixes the rest.
bool is_approximate(Operation operation, DType operand) {
  if (program::kind_of(operand) < program::kReal) return program::draws_normal_numbers(operation);
  if (is_complex(operand) &&
      (operation == Operation::abs || operation == Operation::sign || operation == Operation::sqrt))
    return true;
  return operation == Operation::pow || operation == Operation::atan2 || operation == Operation::hypot ||
         (operation >= Operation::exp && operation <= Operation::erf) ||
         operation == Operation::random_poisson;
}

}  // namespace

class ExpressionCode::Writer {
 public:
  Writer(ExpressionCode& whole, program::Expression expression, std::optional<DType> handed)
      : whole_(whole), code_(whole.code_), expression_(std::move(expression)), handed_(handed) {}

  void write(bool folds) {
    const Extents& shape = expression_.shape;
    code_.push_back(std::ssize(shape));
    code_.insert(code_.end(), shape.rbegin(), shape.rend() - 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) taken_.set(axis);
    const std::vector<std::size_t> last_uses = find_last_uses();
    for (std::size_t i = 0; i < expression_.terms.size(); ++i) {
      const program::Term& term = expression_.terms[i];
      const Held value = value_of(term);
      values_.push_back(term.kind == program::Term::Kind::position ? value : converted(value, term.dtype));
      for (std::size_t earlier = 0; earlier <= i; ++earlier) {
        if (last_uses[earlier] == i) release(values_[earlier]);
      }
    }
    for (const program::SideOutput& output : expression_.side_outputs)
      write_to(output.destination, values_[output.term]);
    if (folds) {
      emit(Action::place, std::nullopt);
      add_index(expression_.destination->address);
      add_guards(*expression_.destination);
    } else if (expression_.destination) {
      write_to(*expression_.destination, values_.back());
    }
    emit(Action::finish, std::nullopt,
         {handed_ && !folds ? converted(values_.back(), *handed_) : values_.back()});
  }

 private:
  struct Held {
    unsigned char slot = general::kNoSlot;
    DType type = DType::int64;
  };

  static std::size_t slots_for(DType type) { return type == DType::complex128 ? 2 : 1; }

  /// For each term, the last that reads it. What is written or returned is never free.
  [[nodiscard]] std::vector<std::size_t> find_last_uses() const {
    const std::size_t count = expression_.terms.size();
    std::vector<std::size_t> uses(count);
    const auto note = [&](const program::Access& access, std::size_t user) {
      for (const program::Shift& shift : access.address.shifts) uses[shift.term] = user;
      for (const program::Guard& guard : access.guards) {
        for (const program::Shift& shift : guard.index.shifts) uses[shift.term] = user;
      }
    };
    for (std::size_t i = 0; i < count; ++i) {
      uses[i] = i;
      for (const int operand : expression_.terms[i].operands) uses[operand] = i;
      note(expression_.terms[i].access, i);
    }
    for (const program::SideOutput& output : expression_.side_outputs) {
      uses[output.term] = count;
      note(output.destination, count);
    }
    if (expression_.destination) note(*expression_.destination, count);
    uses.back() = count;
    return uses;
  }

  Held take(DType type) {
    const std::size_t count = slots_for(type);
    // The last slot is left, since an instruction may read the one after its operand's.
    for (std::size_t slot = 0; slot + count < taken_.size(); ++slot) {
      if (taken_[slot] || taken_[slot + count - 1]) continue;
      taken_.set(slot).set(slot + count - 1);
      return {static_cast<unsigned char>(slot), type};
    }
    fail_as_too_large("values in use at once");
  }

  void release(Held value) { taken_.reset(value.slot).reset(value.slot + slots_for(value.type) - 1); }

  Held emit(Action action, std::optional<DType> type, const std::vector<Held>& operands = {},
            int operation = 0) {
    const Held result = type ? take(*type) : Held{};
    general::Instruction instruction{
        action,
        static_cast<unsigned char>(result.type),
        result.slot,
        static_cast<unsigned char>(operation),
        static_cast<unsigned char>((operands.empty() ? result : operands.back()).type),
        {general::kNoSlot, general::kNoSlot, general::kNoSlot}};
    std::ranges::transform(operands, instruction.operands, &Held::slot);
    code_.push_back(std::bit_cast<int64_t>(instruction));
    return result;
  }

  /// It takes the place of `value`.
  Held converted(Held value, DType type) {
    if (value.type == type) return value;
    release(value);
    return emit(Action::cast, type, {value});
  }

  void add_index(const program::Affine& index) {
    const std::size_t head = code_.size();
    code_.insert(code_.end(), {0, index.offset});
    for (int64_t axis = 0; axis < std::ssize(index.strides); ++axis) {
      if (index.strides[axis] != 0) code_.insert(code_.end(), {axis, index.strides[axis]});
    }
    for (const program::Shift& shift : index.shifts)
      code_.insert(code_.end(), {values_[shift.term].slot, shift.weight});
    code_[head] = static_cast<int64_t>(code_.size() - head) / 2 - 1;
  }

  void add_guards(const program::Access& access) {
    code_.push_back(std::ssize(access.guards));
    for (const program::Guard& guard : access.guards) {
      code_.push_back(guard.limit);
      add_index(guard.index);
    }
  }

  void add_access(const program::Access& access) {
    code_.push_back(whole_.blank_for(access.array, 0));
    add_index(access.address);
    add_guards(access);
  }

  void write_to(const program::Access& destination, Held value) {
    emit(expression_.scatter == program::Scatter::adds ? Action::add : Action::write, std::nullopt, {value});
    add_access(destination);
  }

  Held value_of(const program::Term& term) {
    using Kind = program::Term::Kind;
    std::vector<Held> operands;
    for (const int operand : term.operands) operands.push_back(values_[operand]);
    Held value;
    switch (term.kind) {
      case Kind::read:
        value = emit(Action::read, term.dtype);
        add_access(term.access);
        return value;
      case Kind::scalar:
        value = emit(Action::scalar, term.dtype);
        code_.push_back(whole_.blank_for(term.access.array, size_of(term.dtype)));
        return value;
      case Kind::index:
        value = emit(Action::index, DType::int64);
        add_index(term.access.address);
        return value;
      case Kind::position:
        value = emit(Action::position, DType::int64, operands, static_cast<int>(term.rule.edge));
        code_.insert(code_.end(), {term.rule.repeats, term.extent});
        add_index(term.access.address);
        return value;
      case Kind::given: return emit(Action::given, handed_.value_or(term.dtype));
      case Kind::mask:
        value = emit(Action::mask, operands[0].type, operands);
        add_guards(term.access);
        return value;
      case Kind::cast:
        // A mask with no guards is a copy, which keeps even a NaN's bits.
        if (operands[0].type != term.dtype) return emit(Action::cast, term.dtype, operands);
        value = emit(Action::mask, term.dtype, operands);
        add_guards({});
        return value;
      default:
        return emit(term.operation == Operation::where ? Action::where : Action::operation,
                    result_type(term.operation, operands.back().type), operands,
                    static_cast<int>(term.operation));
    }
  }

  ExpressionCode& whole_;
  Extents& code_;
  program::Expression expression_;
  std::optional<DType> handed_;
  std::vector<Held> values_;
  std::bitset<general::kSlots> taken_;
};

int64_t ExpressionCode::add(const program::Expression& expression, std::optional<DType> handed, bool folds) {
  const int64_t start = std::ssize(code_);
  Writer(*this, expression.simplified(), handed).write(folds);
  return start;
}

int64_t ExpressionCode::blank_for(int array, int64_t bytes) {
  int64_t word = 0;
  for (const std::pair<int, int64_t>& blank : blanks_) {
    if (blank == std::pair(array, bytes)) return word;
    word += words_of_blank(blank.second);
  }
  if (word + 2 > general::CodeArguments::kWords) fail_as_too_large("arrays and numbers");
  blanks_.emplace_back(array, bytes);
  return word;
}

Words ExpressionCode::words(Device& device, std::size_t bytes) const {
  constexpr int64_t kWords = general::CodeArguments::kWords;
  int64_t blanks = 0;
  for (const auto& [array, size] : blanks_) blanks += words_of_blank(size);
  const bool fits = blanks + std::ssize(code_) <= kWords;
  const Allocation table = fits ? nullptr : device.upload_code(std::as_bytes(std::span(code_)));
  Words words;
  words.add(std::array<int64_t, 2>{reinterpret_cast<std::intptr_t>(table.get()), blanks});
  for (const auto& [array, size] : blanks_)
    size > 0 ? words.add_scalar(array, size) : words.add_address(array, 0);
  Extents rest = fits ? code_ : Extents();
  rest.resize(kWords - blanks);
  words.add(rest);
  words.fix_size(bytes, table);
  return words;
}

ExpressionKernel general_kernel(Device& device, KernelLibrary& library, const program::Expression& expression,
                                general::TaskChoice choice, int shared_bytes) {
  ExpressionCode code;
  code.add(expression);
  choice.type = expression.dtype();
  Words words = code.words(device, sizeof(general::StatementArguments));
  words.add(std::bit_cast<std::array<int64_t, sizeof choice / sizeof(int64_t)>>(choice));
  const bool maps = choice.task == general::Task::map || choice.task == general::Task::reduce;
  return {library.general({maps ? "maps" : "orderings", "statement"}, {kThreads, shared_bytes}),
          std::move(words)};
}

bool has_same_bits(const program::Expression& expression, const KernelLibrary& library) {
  const auto needs_library = [&](const program::Term& term) {
    return term.kind == program::Term::Kind::operation &&
           is_approximate(term.operation, expression.terms[term.operands.back()].dtype);
  };
  return library.specialising() == Specialising::background &&
         (std::ranges::none_of(expression.terms, needs_library) || library.shares_maths_library());
}

}  // namespace gk::cuda
