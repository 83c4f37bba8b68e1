#include "core/backend/cuda/pointwise/expression_source.hpp"

#include <algorithm>
#include <bit>

namespace gk::cuda {
namespace {

using program::Access;
using program::Affine;
using program::Expression;
using program::Term;

/// Division of a number below 2^31 by `divisor`, as the high half of a product and a shift.
std::array<int64_t, 3> division_by(int64_t divisor) {
  const int shift =
      std::min(30, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(divisor - 1))) - 1);
  return {divisor, (int64_t{1} << (32 + shift)) / divisor + 1, shift};
}

std::string axes_of(const Affine& index) {
  std::uint64_t axes = 0;
  for (std::size_t axis = 0; axis < index.strides.size(); ++axis)
    axes |= std::uint64_t{index.strides[axis] != 0} << axis;
  return concat(axes);
}

std::string moves_of(const Access& access) {
  std::vector<std::string> axes{axes_of(access.address)};
  for (const program::Guard& guard : access.guards) axes.push_back(axes_of(guard.index));
  return concat("Moves<", join(axes), ">");
}

bool has_narrow_indices(const Expression& expression) {
  const auto fits = [&](const Affine& index) {
    const program::Interval range = range_of(index, expression.shape);
    return range.least > -kLargestNarrow && range.most < kLargestNarrow;
  };
  for (const Access* access : expression.accesses()) {
    if (!fits(access->address)) return false;
    for (const program::Guard& guard : access->guards) {
      if (!fits(guard.index) || guard.limit >= kLargestNarrow) return false;
    }
  }
  // A position works with up to twice its period, which is twice its extent.
  const auto is_far = [](const Term& term) {
    return std::max(2 * term.extent, term.rule.repeats) >= kLargestNarrow;
  };
  return std::ranges::none_of(expression.terms, is_far);
}

class ExpressionWriter {
 public:
  ExpressionWriter(Expression expression, int width, Words& words, Use use)
      : expression_(std::move(expression)), width_(width), words_(words), use_(use) {}

  std::string write(std::string_view name) {
    Extents divisions;
    for (std::size_t axis = expression_.shape.size() - 1; axis > 0 && use_ != Use::by_coordinates; --axis) {
      for (const int64_t word : division_by(expression_.shape[axis])) divisions.push_back(word);
    }
    const bool narrow =
        use_ == Use::by_coordinates ? has_narrow_indices(expression_) : is_narrow(expression_);
    head_ = concat("    const Cursor<", narrow ? "int" : "Int64", ", ", expression_.shape.size(), ", ",
                   width_, "> at(", pointer(words_.add(divisions)), ", element, presence);\n");
    for (std::size_t i = 0; i < expression_.terms.size(); ++i) {
      const Term& term = expression_.terms[i];
      const std::string value = value_of(term, i);
      loop_ += term.kind == Term::Kind::position ? concat("      const auto t", i, " = ", value, ";\n")
                                                 : concat("      const auto t", i, " = convert<",
                                                          value_type(term.dtype), ">(", value, ");\n");
    }
    for (std::size_t i = 0; i < expression_.side_outputs.size(); ++i) {
      const program::SideOutput& output = expression_.side_outputs[i];
      add_result(concat("side", i), output.term, &output.destination);
    }
    add_result("result", expression_.terms.size() - 1,
               expression_.destination ? &*expression_.destination : nullptr);
    return concat("  const auto ", name, " = [&](auto element, Presence presence, auto given) GK_LAMBDA {\n",
                  head_, "    GK_UNROLL\n    for (int i = 0; i < ", width_, "; ++i) {\n", loop_, "    }\n",
                  tail_, "    return result;\n  };\n");
  }

 private:
  static std::string pointer(std::size_t word) { return concat("arguments.words + ", word); }

  [[nodiscard]] std::string form_of(const Access& access) const {
    return concat(moves_of(access), ", ", moves_whole(access, width_));
  }

  std::size_t add_index(const Affine& index) {
    const std::size_t first = words_.add(std::array{index.offset});
    words_.add(index.strides);
    return first;
  }

  std::string add_guards(const Access& access) {
    const std::size_t first = words_.add({});
    for (const program::Guard& guard : access.guards) {
      words_.add(std::array{guard.limit});
      add_index(guard.index);
    }
    return pointer(first);
  }

  std::string add_access(const Access& access) {
    const std::size_t first = words_.add_address(access.array, access.address.offset * size_of(access.dtype));
    words_.add(access.address.strides);
    add_guards(access);
    return pointer(first);
  }

  /// What positions add to an index.
  std::string shift_of(const Affine& index) {
    std::vector<std::string> products;
    for (const program::Shift& shift : index.shifts)
      products.push_back(
          concat("t", shift.term, " * at.word(", pointer(words_.add(std::array{shift.weight})), ")"));
    return products.empty() ? "0" : join(products, " + ");
  }

  /// Further arguments, one for each guard.
  std::string shifts_of(const std::vector<program::Guard>& guards) {
    std::string text;
    for (const program::Guard& guard : guards) text += concat(", ", shift_of(guard.index));
    return text;
  }

  /// The arguments that say where element i of an access is, after its `words`.
  std::string one_element(const std::string& words, const Access& access) {
    const std::string shift = shift_of(access.address);
    return concat(words, ", i, ", shift, shifts_of(access.guards));
  }

  std::string index_of(const Affine& index) {
    const std::string words = pointer(add_index(index));
    return concat("(at.index(", axes_of(index), ", ", words, ", i) + ", shift_of(index), ")");
  }

  std::string position_of(const Term& term, const std::vector<std::string>& operands) {
    constexpr std::array kEdges{"zero", "nearest", "reflect", "symmetric", "wrap"};
    const program::Interval range = range_of(term.access.address, expression_.shape);
    const int64_t period = kernels::period_of(term.rule.edge, term.extent);
    const bool is_near =
        term.rule.edge == program::Edge::nearest || (range.least >= -period && range.most < 2 * period);
    std::string index = index_of(term.access.address);
    if (term.rule.repeats > 1)
      index = concat("at.quotient(", index, ", ", pointer(words_.add(division_by(term.rule.repeats))), ")");
    return concat("place_within<Edge::", kEdges.at(static_cast<std::size_t>(term.rule.edge)), ", ", is_near,
                  ">(", index, ", at.word(", pointer(words_.add(std::array{term.extent})), ")",
                  operands.empty() ? "" : concat(", ", operands[0]), ")");
  }

  /// Gathers a term into the pack `name`, and sends it on to any destination.
  void add_result(const std::string& name, std::size_t term, const Access* destination) {
    const std::string_view stored = info(expression_.terms[term].dtype).kernel_type;
    head_ += concat("    Pack<", stored, ", ", width_, "> ", name, ";\n");
    loop_ += concat("      ", name, ".values[i] = convert<", stored, ">(t", term, ");\n");
    if (destination == nullptr) return;
    const std::string moves = moves_of(*destination);
    if (use_ == Use::folds) {
      const std::string words = pointer(add_index(destination->address));
      add_guards(*destination);
      loop_ += concat("      at.template fold<Fold, ", moves, ">(state, t", term, ", ",
                      one_element(words, *destination), ");\n");
    } else if (const bool adds = expression_.scatter == program::Scatter::adds;
               adds || destination->is_shifted()) {
      const char* const verb = use_ == Use::tallies ? "tally" : (adds ? "add" : "write");
      loop_ += concat("      at.template ", verb, "_one<", moves, ">(", name, ".values[i], ",
                      one_element(add_access(*destination), *destination), ");\n");
    } else {
      tail_ += concat("    at.template write<", form_of(*destination), ">(", add_access(*destination), ", ",
                      name, ");\n");
    }
  }

  std::string value_of(const Term& term, std::size_t number) {
    std::vector<std::string> operands;
    for (const int operand : term.operands) operands.push_back(concat("t", operand));
    const std::string_view stored = info(term.dtype).kernel_type;
    switch (term.kind) {
      case Term::Kind::read:
        if (term.access.is_shifted()) {
          return concat("at.template read_one<", stored, ", ", moves_of(term.access), ">(",
                        one_element(add_access(term.access), term.access), ")");
        }
        head_ += concat("    const auto r", number, " = at.template read<", stored, ", ",
                        form_of(term.access), ">(", add_access(term.access), ");\n");
        return concat("r", number, ".values[i]");
      case Term::Kind::scalar:
        return concat("scalar<", stored, ">(",
                      pointer(words_.add_scalar(term.access.array, size_of(term.dtype))), ")");
      case Term::Kind::index: return index_of(term.access.address);
      case Term::Kind::position: return position_of(term, operands);
      case Term::Kind::given: return "given.values[i]";
      case Term::Kind::mask: {
        const std::string guards = add_guards(term.access);
        return concat("op::where(at.template inside<", moves_of(term.access), ">(", guards, ", i",
                      shifts_of(term.access.guards), "), ", operands[0], ", {})");
      }
      case Term::Kind::cast: return operands[0];
      default:
        if (program::draws_normal_numbers(term.operation)) {
          head_ += concat("    op::NormalNumbers<", stored, "> draw", number, ";\n");
          return concat("draw", number, "(", join(operands), ")");
        }
        return concat("op::", info_of(term.operation).name, "(", join(operands), ")");
    }
  }

  Expression expression_;
  int width_;
  Words& words_;
  Use use_;
  std::string head_;
  std::string loop_;  // What is done for each element of a pack.
  std::string tail_;
};

}  // namespace

bool moves_whole(const Access& access, int width) {
  const auto keeps_packs = [&](const Affine& index) {
    return index.strides.back() == 1 && index.offset % width == 0 &&
           std::all_of(index.strides.begin(), index.strides.end() - 1,
                       [&](int64_t stride) { return stride % width == 0; });
  };
  constexpr int64_t kWidestLoad = 16;
  return width > 1 && !access.is_shifted() &&
         std::min(access.alignment, kWidestLoad) >= width * size_of(access.dtype) &&
         keeps_packs(access.address) &&
         std::all_of(access.guards.begin(), access.guards.end(), [&](const program::Guard& guard) {
           return guard.index.strides.back() == 0 || (keeps_packs(guard.index) && guard.limit % width == 0);
         });
}

bool is_narrow(const Expression& expression) {
  return program::count_of(expression.shape) <= kLargestNarrow && has_narrow_indices(expression);
}

std::string_view value_type(DType type) { return type == DType::boolean ? "bool" : info(type).kernel_type; }

std::string expression_source(std::string_view name, const Expression& expression, int width, Words& words,
                              Use use) {
  // An expression may need no word, and its text must still find the array.
  if (words.add({}) == 0) words.add(Extents(1));
  return ExpressionWriter(use == Use::by_coordinates ? expression : expression.simplified(), width, words,
                          use)
      .write(name);
}

std::string kernel_text(std::string_view header, const Words& words, std::string_view rest,
                        std::string_view lambda, std::string_view call, int resident) {
  return concat("#include \"kernels/pointwise/", header, ".cuh\"\nusing namespace gk::kernels;\n",
                words.declaration(rest), "GK_KERNEL(", kThreads, ", ", resident, ", Arguments) {\n", lambda,
                "  ", call, "(arguments, expression);\n}\n");
}

ExpressionKernel specialised_kernel(KernelLibrary& library, const program::Expression* expression,
                                    std::string_view header, std::string_view rest, std::string_view call,
                                    int shared_bytes, int resident) {
  Words words;
  const std::string lambda = expression != nullptr ? expression_source("expression", *expression, 1, words)
                                                   : "  const Nothing expression{};\n";
  return {library.declare(kernel_text(header, words, rest, lambda, call, resident), {kThreads, shared_bytes}),
          words};
}

std::string fold_type(program::Reduction reduction, DType type) {
  return concat("fold::", name_of(reduction), "<", value_type(type), ">");
}

}  // namespace gk::cuda
